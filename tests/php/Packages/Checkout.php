<?php

declare(strict_types=1);

namespace QueuetyTests\Packages;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;

final class Checkout {
	/** A fresh clone of the last commit, as a user gets it. Returns its folder. */
	public static function fresh(): string {
		( new Process( [ 'git', 'clone', '--quiet', Stack::project( '' ), Scratch::path( 'clone' ) ] ) )->finish();
		return Scratch::path( 'clone' );
	}

	public static function remove( string $folder ): void {
		( new Process( [ 'rm', '-rf', $folder ] ) )->finish();
	}
}

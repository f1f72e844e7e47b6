<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use QueuetyTests\Support\Scratch;

/** A task whose config() the test sets, for every process. */
final class Configured extends Task {
	public static function set( array $config ): void {
		file_put_contents( Scratch::path( 'config.json' ), json_encode( $config ) );
	}

	public function config(): array {
		return json_decode( file_get_contents( Scratch::path( 'config.json' ) ), true );
	}
}

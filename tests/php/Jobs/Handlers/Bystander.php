<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use QueuetyTests\Support\Journal;

/** Looks like a handler and is not one. It records any way in which it comes to life. */
final class Bystander {
	public function __construct() {
		Journal::record( 'constructed' );
	}

	public function __wakeup(): void {
		Journal::record( 'unserialized' );
	}

	public function handle( array $payload ): void {
		Journal::record( 'handled' );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

/** Ends its process in the way that `how` names. Without one it is a fast, ordinary step. */
final class Crashes extends Recorder {
	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}

	protected function act( array $state ): ?array {
		match ( $state['how'] ?? null ) {
			'fatal'    => eval( 'function strlen() {}' ),
			'memory'   => $this->exhaust_memory(),
			'exit'     => exit( 0 ),
			'segfault' => posix_setrlimit( POSIX_RLIMIT_CORE, 0, 0 ) && posix_kill( getmypid(), SIGSEGV ),
			null       => null,
		};
		return null;
	}

	private function exhaust_memory(): never {
		ini_set( 'memory_limit', (string) ( memory_get_usage( true ) + ( 16 << 20 ) ) );
		$hoard = [];
		while ( true ) {
			$hoard[] = random_bytes( 4096 );
		}
	}
}

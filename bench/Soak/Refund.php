<?php

declare(strict_types=1);

namespace QueuetyBench\Soak;

use QueuetyTests\Support\Journal;

/** A compensation whose provider is down half of the time. */
final class Refund {
	public function config(): array {
		return [ 'max_attempts' => 100, 'backoff' => [ 0 ] ];
	}

	public function handle( array $state ): void {
		if ( 0 === random_int( 0, 1 ) ) {
			throw new \RuntimeException( '503' );
		}
		Journal::record( 'refunded', "{$state['n']}:{$state['charges']}" );
	}
}

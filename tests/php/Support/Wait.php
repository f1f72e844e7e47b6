<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use RuntimeException;

final class Wait {
	/** Polls until the condition returns something truthy, and returns that. */
	public static function until( callable $condition, string $what, float $seconds = 15, float $interval = 0.01 ): mixed {
		$limit = microtime( true ) + $seconds;
		while ( ! ( $result = $condition() ) ) {
			if ( microtime( true ) > $limit ) {
				throw new RuntimeException( "Waited $seconds s in vain for $what.\n" . Process::report() );
			}
			usleep( (int) ( $interval * 1e6 ) );
		}
		return $result;
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Wait;

final class Backlog {
	public static function is_empty( Database $db ): bool {
		// The newest job is the likeliest to be open, which keeps this from costing the worker time.
		return null === $db->value( "SELECT id FROM {jobs} WHERE status IN ( 'pending', 'processing' ) ORDER BY id DESC LIMIT 1" );
	}

	public static function await_empty( Database $db ): void {
		Wait::until( static fn (): bool => self::is_empty( $db ), 'the backlog to drain', 600, 0.05 );
	}
}

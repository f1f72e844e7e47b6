<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Pid;

/** Records the memory of its process as `memory` on every 5,000th call. */
class Sampler {
	private static int $calls = 0;

	public function handle( array $state ): array {
		if ( 0 === ++self::$calls % 5000 ) {
			Journal::record( 'memory', [ 'steps' => self::$calls, 'resident' => Pid::resident_mb( getmypid() ), 'php' => memory_get_usage() / 2 ** 20 ] );
		}
		return [];
	}
}

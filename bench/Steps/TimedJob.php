<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Handler;
use QueuetyTests\Support\Journal;

/** Sleeps for `ms`, and records its payload with the time at which it began. */
final class TimedJob implements Handler {
	public function handle( array $payload ): void {
		$began = microtime( true );
		usleep( 1000 * ( $payload['ms'] ?? 0 ) );
		Journal::record( 'timed', $payload + [ 'began' => $began ] );
	}

	public function config(): array {
		return [];
	}
}

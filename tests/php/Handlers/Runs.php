<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use QueuetyTests\Support\Journal;

/** Runs the PHP in `code`, for behaviour that only one test needs. What the code returns is the step's output. */
final class Runs {
	public function handle( array $state ): mixed {
		Journal::record( 'Runs', $state );
		return eval( 'use Queuety\Queuety, QueuetyTests\Handlers, QueuetyTests\Support; ' . $state['code'] . ' return [];' );
	}
}

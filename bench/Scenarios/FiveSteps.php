<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\ShortWorkflows;

final class FiveSteps implements Scenario {
	public function rows( Lab $lab ): iterable {
		$workload = new ShortWorkflows();
		$steps    = $lab->size( 50000, 5 );
		$peer     = $lab->peer_rate( $workload, 600, 5 );

		yield $lab->drain( 'Five-step workflows', $workload, $steps, 'steps/s', $peer );

		$rate = $lab->repeat( static fn (): float => $lab->native->work( $workload, $steps ) );
		yield new Row( '  under wp queuety work', $steps, $rate, 'steps/s', $peer, 'boot included' );
	}
}

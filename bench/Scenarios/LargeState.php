<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\HeavyWorkflows;

final class LargeState implements Scenario {
	public function rows( Lab $lab ): iterable {
		$workload = new HeavyWorkflows();
		yield $lab->drain( 'Workflows with 100 KB of state', $workload, $lab->size( 1500, 5 ), 'steps/s', $lab->peer_rate( $workload, 150, 5 ) );
	}
}

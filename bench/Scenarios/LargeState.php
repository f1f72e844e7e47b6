<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\HeavyWorkflows;

final class LargeState implements Scenario {
	public function rows( Lab $lab ): iterable {
		[ $workload, $steps ] = [ new HeavyWorkflows(), $lab->size( 1500, 5 ) ];
		[ $peer, $rate ]      = $lab->medians( $lab->peers( $workload, 150, 5 ), $lab->ours( $workload, $steps ) );
		yield new Row( 'Workflows with 100 KB of state', $steps, $rate, 'steps/s', $peer, $lab->peak( $steps ) );
	}
}

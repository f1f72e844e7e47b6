<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\ShortWorkflows;

final class FiveSteps implements Scenario {
	public function rows( Lab $lab ): iterable {
		[ $workload, $steps ]    = [ new ShortWorkflows(), $lab->size( 50000, 5 ) ];
		[ $peer, $flush, $work ] = $lab->medians(
			$lab->peers( $workload, 600, 5 ),
			$lab->ours( $workload, $steps ),
			static fn (): float => $lab->native->work( $workload, $steps )
		);
		yield new Row( 'Five-step workflows', $steps, $flush, 'steps/s', $peer, $lab->peak( $steps ) );
		yield new Row( '  under wp queuety work', $steps, $work, 'steps/s', $peer, 'boot included' );
	}
}

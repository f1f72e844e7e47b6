<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\OneWorkflow;

final class LongWorkflow implements Scenario {
	public function rows( Lab $lab ): iterable {
		yield $lab->drain( 'One long workflow', new OneWorkflow(), $lab->size( 200 ), 'steps/s', $lab->peer_rate( new OneWorkflow(), 200 ) );
	}
}

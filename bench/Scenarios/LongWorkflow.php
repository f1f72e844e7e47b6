<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\BareSql;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\OneWorkflow;

final class LongWorkflow implements Scenario {
	public function rows( Lab $lab ): iterable {
		$steps = $lab->size( 200 );

		[ $peer, $rate, $bare ] = $lab->medians(
			$lab->peers( new OneWorkflow(), 200 ),
			$lab->ours( new OneWorkflow(), $steps ),
			static fn (): float => ( new BareSql( $lab->native ) )->steps( $steps )
		);
		yield new Row( 'One long workflow', $steps, $rate, 'steps/s', $peer, $lab->peak( $steps ) );
		yield new Row( '  beside bare SQL', $steps, $rate, 'steps/s', $bare, 'four writes to a commit' );
	}
}

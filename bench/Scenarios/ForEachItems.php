<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\Items;

/** The peer slows down as the list grows, so its rate on a short one flatters it. */
final class ForEachItems implements Scenario {
	public function rows( Lab $lab ): iterable {
		$peer = $lab->peer_rate( new Items(), 300 );
		foreach ( [ 1000, 10000, 100000 ] as $items ) {
			yield $lab->drain( 'for_each', new Items(), $lab->size( $items ), 'items/s', $peer );
		}
	}
}

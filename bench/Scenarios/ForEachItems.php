<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\Items;

/** The peer slows down as the list grows, so its rate on a short one flatters it. */
final class ForEachItems implements Scenario {
	public function rows( Lab $lab ): iterable {
		$sizes = array_map( $lab->size( ... ), [ 1000, 10000, 100000 ] );
		$rates = $lab->medians( $lab->peers( new Items(), 300 ), ...array_map( static fn ( int $items ) => $lab->ours( new Items(), $items ), $sizes ) );
		$peer  = array_shift( $rates );
		foreach ( $sizes as $n => $items ) {
			yield new Row( 'for_each', $items, $rates[ $n ], 'items/s', $peer, $lab->peak( $items ) );
		}
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\Items;

/** The peer slows down as the list grows, so its rate on a short one flatters it. */
final class ForEachItems implements Scenario {
	/** The results of ten times as many would not fit into the state on a stock server. */
	private const MOST = 100000;

	public function rows( Lab $lab ): iterable {
		$sizes = array_unique( array_map( static fn ( int $usual ): int => min( $lab->size( $usual ), self::MOST ), [ 1000, 10000, self::MOST ] ) );
		$rates = $lab->medians( $lab->peers( new Items(), 300 ), ...array_map( static fn ( int $items ) => $lab->ours( new Items(), $items ), $sizes ) );
		$peer  = array_shift( $rates );
		foreach ( $sizes as $n => $items ) {
			yield new Row( 'for_each', $items, $rates[ $n ], 'items/s', $peer, $lab->peak( $items ) );
		}
	}
}

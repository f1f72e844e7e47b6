<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workload;
use QueuetyBench\Workloads\Jobs;
use QueuetyBench\Workloads\OneWorkflow;
use QueuetyTests\Support\Database;

/** While a backup holds a snapshot, the index keeps an entry for each job claimed since, and a look at the queue passes them all. */
final class HeldSnapshot implements Scenario {
	public function rows( Lab $lab ): iterable {
		$past  = $lab->size( 100000 );
		$works = [
			'Empty jobs'        => [ new Jobs(), 30000, 'jobs/s' ],
			'One long workflow' => [ new OneWorkflow(), 200, 'steps/s' ],
		];
		foreach ( $works as $work => [ $workload, $calls, $unit ] ) {
			[ $usual, $held ] = $lab->medians( $lab->ours( $workload, $calls ), static fn (): float => self::rate( $lab, $past, $workload, $calls ) );
			yield new Row( "$work, during a backup", $past, $held, $unit, $usual, 'against no backup' );
		}
	}

	private static function rate( Lab $lab, int $past, Workload $workload, int $calls ): float {
		return $lab->native->afresh(
			static function ( Database $db ) use ( $lab, $past, $workload, $calls ): float {
				$backup = new Database( $db->name, $db->prefix );
				$backup->run( 'START TRANSACTION WITH CONSISTENT SNAPSHOT' );
				$lab->native->drain( $db, new Jobs(), $past, $lab->native->time_flush( ... ) );
				return $lab->native->drain( $db, $workload, $calls, $lab->native->time_flush( ... ) );
			}
		);
	}
}

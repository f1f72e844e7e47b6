<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Backlog;
use QueuetyBench\Check;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\TimedJob;
use QueuetyTests\Support\Call;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Wait;

/** How much of their time eight workers spend in handlers of 20 ms, from the first start to the last end. */
final class SlowHandlers implements Scenario {
	private const WORKERS = 8;

	public function rows( Lab $lab ): iterable {
		$jobs = $lab->size( 1600, self::WORKERS );
		$runs = $lab->native->afresh( static fn ( Database $db ): array => self::run( $lab->native->site, $db, $jobs ) );

		$busy   = array_sum( array_map( static fn ( Call $run ): float => $run->at - $run->data['began'], $runs ) );
		$span   = max( array_column( $runs, 'at' ) ) - min( array_column( array_column( $runs, 'data' ), 'began' ) );
		$shares = array_pad( array_values( array_count_values( array_column( $runs, 'pid' ) ) ), self::WORKERS, 0 );
		$note   = sprintf( '%d to %d jobs a worker', min( $shares ), max( $shares ) );
		yield new Row( 'Handlers of 20 ms, 8 workers', $jobs, 100 * $busy / ( self::WORKERS * $span ), '% busy', null, $note );
	}

	/** @return list<Call> */
	private static function run( Site $site, Database $db, int $jobs ): array {
		$supervisor = $site->start( 'queuety', 'work', '--workers=' . self::WORKERS );
		Wait::until( static fn (): bool => self::WORKERS <= $db->value( 'SELECT COUNT(*) FROM {workers}' ), 'the workers', 60 );
		$job = static fn ( int $n ): array => [ 'handler' => TimedJob::class, 'payload' => [ 'n' => $n, 'ms' => 20 ] ];
		$site->evaluate( 'Queuety::batch( $jobs );', [ 'jobs' => array_map( $job, range( 1, $jobs ) ) ] );
		Backlog::await_empty( $db );
		$supervisor->signal( SIGTERM )->finish();

		$numbers = array_column( Journal::data( 'timed' ), 'n' );
		sort( $numbers );
		Check::same( [ range( 1, $jobs ), $jobs ], [ $numbers, $db->value( "SELECT COUNT(*) FROM {jobs} WHERE status = 'completed'" ) ], 'runs' );
		return Journal::calls( 'timed' );
	}
}

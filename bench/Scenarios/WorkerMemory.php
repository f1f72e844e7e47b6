<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Backlog;
use QueuetyBench\Check;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyTests\Handlers\Sampler;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Site;

/** Whether one worker process grows as it runs. */
final class WorkerMemory implements Scenario {
	public function rows( Lab $lab ): iterable {
		$steps   = $lab->size( 100000, 10000 );
		$samples = $lab->native->afresh( static fn ( Database $db ): array => self::samples( $lab->native->site, $db, $steps ) );

		[ $first, $last ] = [ $samples[0], end( $samples ) ];
		$note = sprintf( '%.1f MB after %s steps; in PHP %.1f, then %.1f', $first['resident'], number_format( $first['steps'] ), $first['php'], $last['php'] );
		yield new Row( 'Resident memory of a worker', $steps, $last['resident'], 'MB', null, $note );
	}

	/** @return non-empty-list<array{steps: int, resident: float, php: float}> */
	private static function samples( Site $site, Database $db, int $steps ): array {
		$site->evaluate(
			'Queuety::workflow( "memory" )->then( $h )->then( $h )->then( $h )->then( $h )->then( $h )->dispatch_many( array_fill( 0, $count, [] ) );',
			[ 'h' => Sampler::class, 'count' => intdiv( $steps, 5 ) ]
		);
		$supervisor = $site->start( 'queuety', 'work' );
		Backlog::await_empty( $db );
		$supervisor->signal( SIGTERM )->finish();

		$samples = Journal::data( 'memory' );
		Check::same( intdiv( $steps, 5 ), $db->value( "SELECT COUNT(*) FROM {workflows} WHERE status = 'completed'" ), 'number completed' );
		Check::same( $steps, end( $samples )['steps'], 'number of steps in one process' );
		return $samples;
	}
}

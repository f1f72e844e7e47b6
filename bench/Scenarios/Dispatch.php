<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Closure;
use Queuety\Queuety;
use QueuetyBench\BareSql;
use QueuetyBench\Check;
use QueuetyBench\Contender;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\EmptyJob;
use QueuetyBench\Workloads\Jobs;
use QueuetyBench\Workloads\ShortWorkflows;
use QueuetyTests\Support\Database;

final class Dispatch implements Scenario {
	public function rows( Lab $lab ): iterable {
		$bare = new BareSql( $lab->native );
		$ours = static fn ( string $way, int $count ): Closure => static fn (): float => self::rate( $lab->native, $way, $count );
		$peer = static fn ( string $way, int $count ): ?Closure => $lab->peer
			? static fn (): float => self::rate( $lab->peer, $way, $lab->capped_size( $count ) )
			: null;
		[ $few, $many, $most ] = array_map( $lab->size( ... ), [ 3000, 20000, 100000 ] );

		[ $theirs, $singly, $least, $together ] = $lab->medians(
			$peer( 'workflows', 1000 ),
			$ours( 'workflows', $few ),
			static fn (): float => $bare->dispatches( $few ),
			$ours( 'dispatch_many', $many )
		);
		yield new Row( 'Dispatching five-step workflows', $few, $singly, 'a second', $theirs );
		yield new Row( '  beside bare SQL', $few, $singly, 'a second', $least, 'two rows to a commit' );
		yield new Row( '  with dispatch_many()', $many, $together, 'a second', $theirs, 'the peer has only dispatch()' );

		[ $theirs, $singly, $least ] = $lab->medians( $peer( 'jobs', 1000 ), $ours( 'jobs', $few ), static fn (): float => $bare->commits( $few ) );
		yield new Row( 'Dispatching jobs', $few, $singly, 'a second', $theirs );
		yield new Row( '  beside bare SQL', $few, $singly, 'a second', $least, 'one small row to a commit' );

		[ $theirs, $together ] = $lab->medians( $peer( 'batch', 2000 ), $ours( 'batch', $most ) );
		yield new Row( '  with batch()', $most, $together, 'a second', $theirs );
	}

	/** @return array{float, list<int>} Seconds, and the ids of what was given `n` from 1 up. */
	public static function time_here( string $way, int $count ): array {
		$payloads = array_map( static fn ( int $n ): array => [ 'n' => $n ], range( 1, $count ) );
		$workload = new ShortWorkflows();
		$start    = hrtime( true );
		$ids      = match ( $way ) {
			'workflows'     => array_map( static fn ( array $state ): int => $workload->builder( 5 )->dispatch( $state ), $payloads ),
			'dispatch_many' => $workload->builder( 5 )->dispatch_many( $payloads ),
			'jobs'          => array_map( static fn ( array $payload ): int => Queuety::dispatch( EmptyJob::class, $payload )->id(), $payloads ),
			'batch'         => ( new Jobs() )->dispatch( $count ),
		};
		return [ ( hrtime( true ) - $start ) / 1e9, $ids ];
	}

	private static function rate( Contender $contender, string $way, int $count ): float {
		return $contender->afresh(
			static function ( Database $db ) use ( $contender, $way, $count ): float {
				[ $seconds, $ids ] = $contender->site->evaluate( 'return \\' . self::class . '::time_here( $way, $count );', compact( 'way', 'count' ) );

				$source = in_array( $way, [ 'jobs', 'batch' ], true ) ? 'payload, "$.n" ) n FROM {jobs}' : 'state, "$.n" ) n FROM {workflows}';
				$stored = array_map( intval( ... ), array_column( $db->rows( "SELECT id, JSON_EXTRACT( $source ORDER BY id" ), 'n', 'id' ) );
				Check::same( array_combine( $ids, range( 1, $count ) ), $stored, 'rows' );
				Check::same( $count, $db->value( "SELECT COUNT(*) FROM {jobs} WHERE status = 'pending'" ), 'number of jobs' );
				return $count / $seconds;
			}
		);
	}
}

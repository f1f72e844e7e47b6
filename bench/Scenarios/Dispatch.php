<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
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
		$ours = static fn ( string $way, int $count ): float => $lab->repeat( static fn (): float => self::rate( $lab->native, $way, $count ) );
		$peer = static fn ( string $way, int $count ): ?float => $lab->peer
			? $lab->repeat( static fn (): float => self::rate( $lab->peer, $way, min( $count, $lab->size( $count ) ) ) )
			: null;
		[ $few, $many, $most ] = array_map( $lab->size( ... ), [ 3000, 20000, 100000 ] );

		$bare = $lab->repeat( static fn (): float => $lab->native->afresh( static fn ( Database $db ): float => self::bare_commits( $db, $few ) ) );
		yield new Row( 'Bare SQL, one row to a commit', $few, $bare, 'a second', null, 'what the database allows' );

		$singly = $peer( 'workflows', 1000 );
		yield new Row( 'Dispatching five-step workflows', $few, $ours( 'workflows', $few ), 'a second', $singly );
		yield new Row( '  with dispatch_many()', $many, $ours( 'dispatch_many', $many ), 'a second', $singly, 'the peer has only dispatch()' );
		yield new Row( 'Dispatching jobs', $few, $ours( 'jobs', $few ), 'a second', $peer( 'jobs', 1000 ) );
		yield new Row( '  with batch()', $most, $ours( 'batch', $most ), 'a second', $peer( 'batch', 2000 ) );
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

	private static function bare_commits( Database $db, int $count ): float {
		$start = hrtime( true );
		for ( $n = 0; $n < $count; $n++ ) {
			$db->run( "INSERT INTO {receipts} VALUES ( $n, 0, 0 )" );
		}
		$seconds = ( hrtime( true ) - $start ) / 1e9;
		Check::same( $count, $db->value( 'SELECT COUNT(*) FROM {receipts} WHERE nonce = 0' ), 'number of rows' );
		return $count / $seconds;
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

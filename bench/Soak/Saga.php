<?php

declare(strict_types=1);

namespace QueuetyBench\Soak;

use Queuety\Queuety;
use QueuetyTests\Support\Journal;

/** Workflows that charge twice with a decision between, are approved twice over, and are cancelled in the end. */
final class Saga {
	/** @return list<int> */
	public static function dispatch( int $count ): array {
		$workflow = Queuety::workflow( 'saga' )->max_attempts( 20 )
			->then( self::class )->compensate_with( Refund::class )->wait_for_decision()
			->then( self::class )->compensate_with( Refund::class )->wait_for_decision( name: 'second' );
		$ids      = $workflow->dispatch_many( array_map( static fn ( int $n ): array => [ 'n' => $n, 'charges' => 0 ], range( 1, $count ) ) );
		foreach ( [ ...$ids, ...$ids ] as $id ) {
			try {
				Queuety::approve_workflow( $id );
			} catch ( \RuntimeException ) {
				continue;
			}
		}
		return $ids;
	}

	public function handle( array $state ): array {
		// This needs a connection of the handler's own, which a restart of the database can deny it.
		Queuety::time_left();
		return [ 'charges' => $state['charges'] + 1 ];
	}

	/**
	 * Cancels them, and counts those whose spare approval answered the second decision, those with a charge that is
	 * not refunded, and those that spent an attempt on Queuety's own trouble.
	 *
	 * @param list<int> $ids
	 */
	public static function count_wrong( array $ids ): int {
		$waiting = array_filter( $ids, static fn ( int $id ): bool => 'second' === Queuety::workflow_status( $id )->current_step_name );
		array_map( Queuety::cancel_workflow( ... ), $waiting );
		Queuety::worker()->flush();
		$refunds  = array_flip( Journal::data( 'refunded' ) );
		$is_right = static function ( int $id ) use ( $refunds ): bool {
			$flow   = Queuety::workflow_status( $id );
			$errors = array_column( Queuety::logger()->for_workflow( $id ), 'error_message' );
			return isset( $refunds[ "{$flow->state['n']}:1" ], $refunds[ "{$flow->state['n']}:2" ] )
				&& [] === $flow->owed_compensations
				&& [] === preg_grep( '/Queuety database error/', array_filter( $errors ) );
		};
		return count( $ids ) - count( array_filter( $waiting, $is_right ) );
	}
}

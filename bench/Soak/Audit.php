<?php

declare(strict_types=1);

namespace QueuetyBench\Soak;

use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;

final class Audit {
	/**
	 * Counts workflows that are lost (gone, or completed with a step that never ran), stuck (not ended) and
	 * wrong (any other result, or one committed twice), and handler runs that were repeated.
	 *
	 * @param list<int> $ids
	 * @return array{lost: int, stuck: int, wrong: int, repeated: int}
	 */
	public static function of( array $ids ): array {
		$runs   = Relay::runs();
		$report = [ 'lost' => 0, 'stuck' => 0, 'wrong' => 0, 'repeated' => array_sum( $runs ) - count( $runs ) ];
		foreach ( $ids as $n => $id ) {
			$verdict = self::judge( $id, $n, $runs );
			if ( null !== $verdict ) {
				++$report[ $verdict ];
			}
		}
		return $report;
	}

	/** @param array<string, int> $runs */
	private static function judge( int $id, int $n, array $runs ): ?string {
		$workflow = Queuety::workflow_status( $id );
		$trail    = array_map( static fn ( int $step ): string => Relay::label( $n, $step ), range( 0, Relay::STEPS - 1 ) );
		$commits  = array_count_values( array_column( Queuety::logger()->for_workflow( $id ), 'event' ) )['completed'] ?? 0;

		return match ( true ) {
			null === $workflow                                    => 'lost',
			WorkflowStatus::Running === $workflow->status         => 'stuck',
			WorkflowStatus::Completed !== $workflow->status       => 'wrong',
			[] !== array_diff_key( array_flip( $trail ), $runs )  => 'lost',
			[ 'n' => $n, 'trail' => $trail ] !== $workflow->state => 'wrong',
			Relay::STEPS !== $commits                             => 'wrong',
			default                                               => null,
		};
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\EmptyStep;
use RuntimeException;

final class FiveSteps implements Scenario {
	private const STEPS = 5;

	public function title(): string {
		return 'Five-step workflows with empty handlers';
	}

	public function size( bool $for_peer ): int {
		return $for_peer ? 200 : 10000;
	}

	public function steps( int $size ): int {
		return $size * self::STEPS;
	}

	public function dispatch( int $size ): array {
		$ids = [];
		for ( $n = 0; $n < $size; $n++ ) {
			$workflow = Queuety::workflow( 'five_steps' );
			for ( $step = 0; $step < self::STEPS; $step++ ) {
				$workflow->then( EmptyStep::class );
			}
			$ids[] = $workflow->dispatch( [ 'n' => $n ] );
		}
		return $ids;
	}

	public function verify( array $ids ): void {
		foreach ( $ids as $n => $id ) {
			$workflow = Queuety::workflow_status( $id );
			if ( [ 'completed', self::STEPS, [ 'n' => $n ] ] !== [ $workflow?->status->value, $workflow?->current_step, $workflow?->state ] ) {
				throw new RuntimeException( "Workflow $id is wrong: " . print_r( $workflow, true ) );
			}
		}
	}
}

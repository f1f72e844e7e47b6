<?php

declare(strict_types=1);

namespace QueuetyBench\Workloads;

use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyBench\Check;
use QueuetyBench\Workload;

/** Workflows that run one handler several times over. */
abstract class Sequences implements Workload {
	abstract protected function steps( int $calls ): int;

	/** @return array<string, mixed> The state of workflow `$n` after so many steps. */
	abstract protected function state( int $n, int $steps ): array;

	public function builder( int $steps ): WorkflowBuilder {
		$workflow = Queuety::workflow( 'sequence' );
		for ( $step = 0; $step < $steps; $step++ ) {
			$workflow->then( $this->handler() );
		}
		return $workflow;
	}

	public function dispatch( int $calls ): array {
		$steps    = $this->steps( $calls );
		$workflow = $this->builder( $steps );
		$ids      = [];
		foreach ( array_chunk( range( 0, intdiv( $calls, $steps ) - 1 ), 200 ) as $numbers ) {
			$states = array_map( fn ( int $n ): array => $this->state( $n, 0 ), $numbers );
			$made   = method_exists( $workflow, 'dispatch_many' ) ? $workflow->dispatch_many( $states ) : array_map( $workflow->dispatch( ... ), $states );
			array_push( $ids, ...$made );
		}
		return $ids;
	}

	public function verify( array $ids, int $calls ): void {
		$steps = $this->steps( $calls );
		foreach ( $ids as $n => $id ) {
			$found  = Queuety::workflow_status( $id );
			$actual = [ $found?->status->value, $found?->current_step, $found?->state ];
			Check::same( [ 'completed', $steps, $this->state( $n, $steps ) ], $actual, "workflow $id" );
		}
	}
}

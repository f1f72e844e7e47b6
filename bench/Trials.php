<?php

declare(strict_types=1);

namespace QueuetyBench;

use Queuety\Queuety;
use Queuety\WorkflowBuilder;

/** A scenario whose methods each try a feature inside WordPress. They share their tables, and leave no job due. */
abstract class Trials implements Scenario {
	/** @var array<string, array{0: int, 1?: int, 2?: true}> For each method a small size, a large one, and whether the peer gets that too. */
	protected const SIZES = [];

	public function rows( Lab $lab ): iterable {
		[ $ours, $peers ] = [ [], [] ];
		foreach ( static::SIZES as $method => $sizes ) {
			$ours[ $method ]  = isset( $sizes[1] ) ? [ $sizes[0], $lab->size( $sizes[1] ) ] : $sizes;
			$peers[ $method ] = array_slice( $sizes, 0, isset( $sizes[2] ) ? 2 : 1 );
		}
		$laps = static fn ( ?Contender $contender, array $sizes ): array => $contender?->afresh(
			static fn (): array => $contender->site->evaluate( 'return $class::run_here( $sizes );', [ 'class' => static::class, 'sizes' => $sizes ] )
		) ?? [];
		return Lap::rows( $laps( $lab->native, $ours ), $laps( $lab->peer, $peers ) );
	}

	/**
	 * @param array<string, list<int>> $sizes
	 * @return list<Lap>
	 */
	public static function run_here( array $sizes ): array {
		$laps = [];
		foreach ( $sizes as $method => $those ) {
			foreach ( $those as $size ) {
				( new static() )->$method( $watch = new Stopwatch( $size ) );
				array_push( $laps, ...$watch->laps );
			}
		}
		return $laps;
	}

	/** A workflow that adds one to `count` in each step. */
	protected static function counting( int $steps ): WorkflowBuilder {
		$workflow = Queuety::workflow( 'counting' );
		for ( $step = 0; $step < $steps; $step++ ) {
			$workflow->then( Steps\CountingStep::class, "count_$step" );
		}
		return $workflow;
	}

	/** @return list<int> */
	protected static function start( WorkflowBuilder $workflow, int $times, array $state = [] ): array {
		$states = array_fill( 0, $times, $state + [ 'count' => 0 ] );
		return method_exists( $workflow, 'dispatch_many' ) ? $workflow->dispatch_many( $states ) : array_map( $workflow->dispatch( ... ), $states );
	}

	/** Runs what is due, and insists that the workflows then have this status and `count`. */
	protected static function expect( array $ids, string $status, int $count ): void {
		Queuety::worker()->flush();
		Queuety::cache()->flush();
		foreach ( $ids as $id ) {
			$found = Queuety::workflow_status( $id );
			Check::same( [ $status, $count ], [ $found->status->value, $found->state['count'] ], "workflow $id" );
		}
	}
}

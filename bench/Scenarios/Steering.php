<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Enums\StateMachineStatus;
use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Steps\CountingAction;
use QueuetyBench\Steps\CountingStep;
use QueuetyBench\Steps\FailingStep;
use QueuetyBench\Stopwatch;
use QueuetyBench\Trials;

/** Calls that move a workflow or a state machine. */
final class Steering extends Trials {
	protected const SIZES = [
		'controls'      => [ 100, 200_000, true ],
		'early_signals' => [ 10, 1000 ],
		'machine'       => [ 10, 1000 ],
		'actions'       => [ 50, 2000 ],
	];

	protected function controls( Stopwatch $watch ): void {
		$start = static fn ( $workflow ): array => self::start( $workflow, 15, [ 'text' => str_repeat( 'x', $watch->size ) ] );

		$ids = $start( self::counting( 1 )->wait_for_signal( 'go' )->then( CountingStep::class )->wait_for_approval()->then( CountingStep::class ) );
		$watch->each( 'pause_workflow(), by bytes', $ids, Queuety::pause_workflow( ... ) );
		Check::same( 'paused', Queuety::workflow_status( $ids[0] )->status->value, 'status' );
		$watch->each( 'resume_workflow(), by bytes', $ids, Queuety::resume_workflow( ... ) );
		Queuety::worker()->flush();
		$watch->each( 'signal(), by bytes', $ids, static fn ( int $id ) => Queuety::signal( $id, 'go', [ 'count' => 10 ] ) );
		self::expect( $ids, 'waiting_for_signal', 11 );
		$watch->each( 'approve_workflow(), by bytes', $ids, Queuety::approve_workflow( ... ) );
		self::expect( $ids, 'completed', 12 );

		$ids = $start( self::counting( 1 ) );
		$watch->each( 'cancel_workflow(), by bytes', $ids, Queuety::cancel_workflow( ... ) );
		self::expect( $ids, 'cancelled', 0 );

		$ids = $start( self::counting( 1 )->then( FailingStep::class )->max_attempts( 1 ) );
		self::expect( $ids, 'failed', 1 );
		FailingStep::$fails = false;
		$watch->each( 'retry_workflow(), by bytes', $ids, Queuety::retry_workflow( ... ) );
		self::expect( $ids, 'completed', 1 );
		FailingStep::$fails = true;
	}

	protected function early_signals( Stopwatch $watch ): void {
		$ids = self::start( self::counting( 0 )->wait_for_signal( 'go', match_payload: [ 'count' => $watch->size ] ), 1 );
		self::expect( $ids, 'waiting_for_signal', 0 );
		$signal = static fn ( int $n ) => Queuety::signal( $ids[0], 'go', [ 'count' => $n ] );
		$watch->each( 'signal(), by signals that do not match', range( 1, $watch->size ), $signal );
		self::expect( $ids, 'completed', $watch->size );
	}

	protected function machine( Stopwatch $watch ): void {
		$machine = Queuety::machine( 'door' )->state( 'shut' )->on( 'push', 'open' )->state( 'open' )->on( 'push', 'shut' );
		$id      = $watch->again( 'Dispatching a machine', static fn (): int => $machine->dispatch( [ 'count' => 0 ] ) );
		$push    = static fn ( int $n ) => Queuety::machine_event( $id, 'push', [ 'count' => $n ] );
		$watch->each( 'machine_event(), by events', range( 1, $watch->size ), $push );
		$events = Queuety::machine_timeline( $id, null );
		$last   = end( $events )['id'];
		$reads  = [
			'machine_status()'   => [ static fn () => Queuety::machine_status( $id )->state['count'], $watch->size ],
			'machine_timeline()' => [ static fn () => count( Queuety::machine_timeline( $id ) ), min( 100, count( $events ) ) ],
			'machine_state_at()' => [ static fn () => Queuety::machine_state_at( $id, (int) $last )['count'], $watch->size ],
			'machine_trace()'    => [ static fn () => count( Queuety::machine_trace( $id )['events'] ), count( $events ) ],
			'list_machines()'    => [ static fn () => (int) Queuety::list_machines()[0]['id'], $id ],
		];
		foreach ( $reads as $work => [ $read, $expected ] ) {
			Check::same( $expected, $watch->again( "$work, by events", $read ), $work );
		}
	}

	protected function actions( Stopwatch $watch ): void {
		$id = Queuety::machine( 'counter' )
			->state( 'counting' )->action( CountingAction::class )->on( 'more', 'counting' )->on( 'enough', 'done' )
			->state( 'done', StateMachineStatus::Completed )
			->dispatch( [ 'count' => 0, 'until' => $watch->size ] );
		$watch->drain( 'Actions of one machine' );
		Check::same( [ 'done', $watch->size ], [ Queuety::machine_status( $id )->current_state, Queuety::machine_status( $id )->state['count'] ], 'machine' );
		$trace = $watch->again( 'machine_trace(), by actions', static fn (): array => Queuety::machine_trace( $id ) );
		Check::same( $watch->size, count( $trace['jobs'] ), 'number of jobs' );
	}
}

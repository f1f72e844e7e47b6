<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

/** Every kind of step in every situation. */
final class CombinationTest extends TestCase {
	public static function kinds(): array {
		return array_map( static fn ( StepKind $kind ) => [ $kind ], StepKind::all() );
	}

	public static function kinds_that_run_handlers(): array {
		return array_filter( self::kinds(), static fn ( array $case ) => $case[0]->calls > 0 );
	}

	/** @dataProvider kinds */
	public function test_in_a_loop( StepKind $kind ): void {
		$id = $kind->looped()->dispatch( StepKind::PAYLOAD );

		$signals = $this->drive( $kind );

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ $kind->trace( 3 ) ], StepKind::traces() );
		$this->assertSame( $kind->signal ? 3 : 0, $signals );
		$this->assert_settled_early( $kind, 3 );
		$this->assert_nothing_is_left();
	}

	/** @dataProvider kinds */
	public function test_in_a_child( StepKind $kind ): void {
		$id = Queuety::workflow( 'parent' )->run_workflow( 'inner', $kind->looped() )->then( Third::class )->dispatch( StepKind::PAYLOAD );

		$this->drive( $kind );

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ [ ...$kind->trace( 3 ), 'Third 3' ] ], StepKind::traces() );
		$this->assert_settled_early( $kind, 3 );
		$this->assert_nothing_is_left();
	}

	/** @dataProvider kinds_that_run_handlers */
	public function test_after_a_retry( StepKind $kind ): void {
		$id = $kind->workflow()->dispatch( StepKind::PAYLOAD + [ 'broken' => true ] );
		$this->flush();
		$this->assert_status( 'failed', $id );
		$this->assertStringContainsString( 'the work is broken', $this->error_of( $id ) );

		Gate::open( 'fixed' );
		$failed = $this->db->column( "SELECT id FROM {workflows} WHERE status = 'failed' ORDER BY id DESC" );
		array_map( Queuety::retry_workflow( ... ), $kind->detached ? $failed : [ $id ] );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ $kind->trace() ], StepKind::traces() );
		$this->assert_nothing_is_left();
	}

	/** @dataProvider kinds */
	public function test_paused_after_each_of_its_jobs( StepKind $kind ): void {
		foreach ( range( 0, max( 1, $kind->calls ) ) as $run ) {
			$id = $this->begin( $kind, $run );

			Queuety::pause_workflow( $id );
			if ( $run > 0 && ( $kind->signal || $kind->detached ) ) {
				$this->assertStringStartsWith( 'waiting', $this->status_of( $id ) );
			} else {
				$this->flush();
				$this->assert_status( 'paused', $id );
				$this->assertNotContains( 'Second 1', StepKind::traces()[ $run ] ?? [] );
				Queuety::resume_workflow( $id );
			}
			$this->drive( $kind );

			$this->assert_status( 'completed', $id );
			$this->assertSame( $kind->trace(), StepKind::traces()[ $run ] );
		}
		$this->assert_nothing_is_left();
	}

	/** @dataProvider kinds */
	public function test_cancelled_after_each_of_its_jobs( StepKind $kind ): void {
		foreach ( range( 1, max( 1, $kind->calls ) ) as $run ) {
			$id     = $this->begin( $kind, $run );
			$before = StepKind::traces()[ $run ];

			Queuety::cancel_workflow( $id );
			Queuety::signal( $id, $kind->signal ?? 'stray' );
			$this->flush();

			$this->assert_status( 'cancelled', $id );
			$detached = $kind->detached ? array_fill( 0, $kind->calls - $run + 1, 'Work 1' ) : [];
			// The branches and items that have succeeded are undone.
			$has_parts = in_array( $this->dataName(), [ 'parallel', 'for_each', 'reducer', 'quorum', 'early_quorum' ], true );
			$items     = $has_parts && $run > 1 ? [ 'UndoSecond 1' ] : [];
			$this->assertSame( [ ...$before, ...$items, 'UndoFirst 1', ...$detached ], StepKind::traces()[ $run ] );
		}
		$this->assert_nothing_is_left();
	}

	public function test_expired_midway_then_extended_and_retried(): void {
		$ids = [];
		foreach ( StepKind::all() as $run => $kind ) {
			$ids[ $run ] = $kind->workflow( $run )->must_complete_within( 2 )->dispatch( StepKind::PAYLOAD + compact( 'run' ) );
			foreach ( range( 1, min( 2, max( 1, $kind->calls ) ) ) as $job ) {
				Queuety::worker()->run( $run, once: true );
			}
		}
		$this->outlast_deadline( end( $ids ) );

		foreach ( StepKind::all() as $run => $kind ) {
			$this->drive( $kind, $run, $ids[ $run ] );
			$this->assertSame( 'Deadline exceeded', $this->error_of( $ids[ $run ] ), $run );
			$this->assertSame( 1, $this->count_events( $ids[ $run ], 'workflow_deadline_exceeded' ), $run );
			$this->assertNotContains( 'Second 1', StepKind::traces()[ $run ], $run );

			Queuety::extend_deadline( $ids[ $run ], hours: 1 );
			Queuety::retry_workflow( $ids[ $run ] );
			$this->flush( $run );

			$this->assertSame( 'completed', $this->status_of( $ids[ $run ] ), $run );
			// Expiry cancels a child, so the retry starts a new one.
			$again = 'child' === $run ? [ 'Work 1' ] : [];
			$trace = $kind->trace();
			$this->assertSame( [ $trace[0], ...$again, ...array_slice( $trace, 1 ) ], StepKind::traces()[ $run ], $run );
		}
		$this->assert_nothing_is_left();
	}

	public function test_with_three_workers_racing(): void {
		$this->await_workers( $this->work( '--workers=3' ), 3 );
		$expected = [];
		$signals  = [];
		$early    = [];

		foreach ( range( 1, 12 ) as $copy ) {
			foreach ( StepKind::all() as $name => $kind ) {
				$expected[ "$name $copy" ] = $kind->trace( 3 );
				$id                        = $kind->looped()->dispatch( StepKind::PAYLOAD + [ 'run' => "$name $copy" ] );
				$signals                  += $kind->signal ? [ $id => $kind->signal ] : [];
				$early                    += $kind->spare ? [ "$name $copy" => $kind ] : [];
			}
		}
		foreach ( range( 1, 3 ) as $round ) {
			array_map( Queuety::signal( ... ), array_keys( $signals ), $signals );
		}
		Wait::until( fn () => $this->count_workflows() === $this->count_workflows( 'completed' ), 'every workflow to complete', 60, 0.1 );
		Wait::until( fn () => 0 === $this->count_jobs( 'processing' ), 'the spare items to end' );

		$traces = StepKind::traces();
		$this->assertEquals( array_diff_key( $expected, $early ), array_diff_key( $traces, $early ) );
		foreach ( $early as $run => $kind ) {
			// Whether a spare item runs, and when, is up to the race.
			$steps = static fn ( array $trace ) => array_values( preg_grep( '/^Work/', $trace, PREG_GREP_INVERT ) );
			$this->assertSame( $steps( $expected[ $run ] ), $steps( $traces[ $run ] ), $run );
			$this->assert_each_round_has_its_own_results( $kind, $run );
		}
		$this->assertCount( 3, array_unique( array_column( Journal::calls(), 'pid' ) ) );
		$this->assert_nothing_is_left();
	}

	/** Dispatches the workflow, and runs so many of its jobs. */
	private function begin( StepKind $kind, int $run ): int {
		$id = $kind->workflow()->dispatch( StepKind::PAYLOAD + compact( 'run' ) );
		for ( $job = 0; $job < $run; $job++ ) {
			$this->run_one();
		}
		return $id;
	}

	/** Runs jobs and answers waits until nothing is left to do. Returns how many signals that took. */
	private function drive( StepKind $kind, string $queue = 'default', int $only = 0 ): int {
		for ( $signals = 0; $signals < 10; $signals++ ) {
			$this->flush( $queue );
			$waiting = $this->db->value( "SELECT id FROM {workflows} WHERE status = 'waiting_for_signal' AND ? IN ( 0, id )", $only );
			if ( null === $waiting ) {
				break;
			}
			Queuety::signal( $waiting, $kind->signal );
		}
		return $signals;
	}

	/** With one worker, the first items settle each round, and the spare ones are dropped unstarted. */
	private function assert_settled_early( StepKind $kind, int $rounds ): void {
		$dropped = $this->db->column( "SELECT attempts FROM {jobs} WHERE kind = 'item' AND status = 'buried' AND error_message = 'Superseded'" );
		$this->assertSame( array_fill( 0, $rounds * $kind->spare, 0 ), $dropped );
		foreach ( $kind->spare ? Journal::data( 'Second' ) : [] as $state ) {
			$expected = array_map( static fn ( int $item ) => "$item of round {$state['count']}", range( 1, $kind->calls ) );
			$this->assertSame( $expected, StepKind::results( $state ) );
		}
	}

	/** No item runs twice, and a round gets enough results, all from its own items. Those that are committed together all count. */
	private function assert_each_round_has_its_own_results( StepKind $kind, string $run ): void {
		$states = static fn ( string $name ) => array_filter( Journal::data( $name ), static fn ( array $state ) => $run === $state['run'] );
		$ran    = array_map( static fn ( array $state ) => "{$state['item']} of round {$state['count']}", $states( 'Work' ) );
		$this->assertSame( array_unique( $ran ), $ran, $run );
		foreach ( $states( 'Second' ) as $state ) {
			$results = StepKind::results( $state );
			$this->assertGreaterThanOrEqual( $kind->calls, count( $results ), $run );
			$this->assertSame( [], array_diff( $results, preg_grep( "/round {$state['count']}$/", $ran ) ), $run );
		}
	}

	private function assert_nothing_is_left(): void {
		$this->assertSame( [], $this->db->rows( "SELECT * FROM {jobs} WHERE status IN ( 'pending', 'processing' )" ) );
		$this->assertSame( [], $this->db->rows( "SELECT id, status FROM {workflows} WHERE status NOT IN ( 'completed', 'cancelled' )" ) );
	}
}

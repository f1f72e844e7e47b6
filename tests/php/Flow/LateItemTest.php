<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

/**
 * A `for_each()` that settles while its spare items are running. Three workers each hold one item at a gate.
 * The last items are let go first, so they settle the step, and the first ones are late.
 */
final class LateItemTest extends TestCase {
	/** Each kind that settles early, with whether its late items throw. */
	public static function kinds(): array {
		$cases = [];
		foreach ( array_filter( StepKind::all(), static fn ( StepKind $kind ) => $kind->spare > 0 ) as $name => $kind ) {
			$cases[ "$name, late success" ] = [ $kind, false ];
			$cases[ "$name, late failure" ] = [ $kind, true ];
		}
		return $cases;
	}

	/** @dataProvider kinds */
	public function test_in_a_loop_in_a_child_it_reaches_no_later_round( StepKind $kind, bool $throws ): void {
		$parent = Queuety::workflow( 'parent' )->run_workflow( 'inner', $kind->looped() )->then( Third::class );
		$id     = $this->start( $parent, $kind, $throws );

		foreach ( [ 1, 2 ] as $round ) {
			$this->let_needed_items_end( $kind, $round );
			// The next round is open, and its other items need the workers that the late ones hold.
			Journal::await( 'Work', 3 * $round + 1 );
			$this->let_late_items_end( $kind, $round );
			Journal::await( 'Work', 3 * $round + 3 );
			$this->assertCount( $round, Journal::calls( 'Second' ) );
		}
		$this->let_needed_items_end( $kind, 3 );
		$this->await_status( $id, 'completed' );
		$this->let_late_items_end( $kind, 3 );

		$this->assert_calls( [ 'Counts 0', 'Second 1', 'Counts 1', 'Second 2', 'Counts 2', 'Second 3', 'Third 3' ], 9 );
		$expected = [ self::needed( $kind, 1 ), self::needed( $kind, 2 ), self::needed( $kind, 3 ) ];
		$this->assertSame( $expected, array_map( StepKind::results( ... ), Journal::data( 'Second' ) ) );
		$this->assertSame( 2, $this->count_workflows( 'completed' ) );
		$this->assert_results( $kind, $id, 3 );
	}

	/** @dataProvider kinds */
	public function test_it_does_not_move_a_paused_workflow( StepKind $kind, bool $throws ): void {
		$id = $this->start( $kind->workflow(), $kind, $throws );

		Queuety::pause_workflow( $id );
		$this->let_needed_items_end( $kind );
		$this->let_late_items_end( $kind );
		$this->assert_calls( [ 'Counts 0' ] );
		$this->assert_status( 'paused', $id );
		Queuety::resume_workflow( $id );

		$this->assert_calls( [ 'Counts 0', 'Second 1' ] );
		$this->assert_status( 'completed', $id );
		$this->assert_results( $kind, $id );
	}

	/** @dataProvider kinds */
	public function test_a_retry_runs_no_item_that_is_still_running( StepKind $kind, bool $throws ): void {
		$id = $this->start( $kind->workflow()->must_complete_within( hours: 1 ), $kind, $throws );
		$this->expire( $id );

		Queuety::extend_deadline( $id, hours: 1 );
		Queuety::retry_workflow( $id );
		$this->let_needed_items_end( $kind );
		$this->await_status( $id, 'completed' );
		$this->let_late_items_end( $kind );

		$this->assert_calls( [ 'Counts 0', 'Second 1' ] );
		$this->assert_status( 'completed', $id );
		$this->assert_results( $kind, $id );
	}

	/** @dataProvider kinds */
	public function test_cancelled_before_it_settles_the_step_is_undone_once( StepKind $kind, bool $throws ): void {
		$id = $this->start( $kind->workflow(), $kind, $throws );

		Queuety::cancel_workflow( $id );
		$this->let_needed_items_end( $kind );
		$this->let_late_items_end( $kind );

		$this->assert_calls( [ 'Counts 0', 'UndoFirst 1', 'UndoSecond 1' ] );
		$this->assert_status( 'cancelled', $id );
		$this->assertArrayNotHasKey( 'each', $this->state_of( $id ) );
	}

	/** @dataProvider kinds */
	public function test_cancelled_after_it_has_settled_the_step_and_each_late_success_are_undone( StepKind $kind, bool $throws ): void {
		$id = $this->start( $kind->workflow()->wait_for_signal( 'never' ), $kind, $throws );
		$this->let_needed_items_end( $kind );
		$this->await_status( $id, 'waiting_for_signal' );

		Queuety::cancel_workflow( $id );
		$this->let_late_items_end( $kind );

		$this->assert_calls( [ 'Counts 0', 'Second 1', 'UndoSecond 1', 'UndoFirst 1', ...array_fill( 0, $throws ? 0 : $kind->spare, 'UndoSecond 1' ) ] );
		$this->assert_status( 'cancelled', $id );
		$this->assert_results( $kind, $id );
	}

	/** @dataProvider kinds */
	public function test_expired_before_it_settles_the_step_is_undone_once_and_first( StepKind $kind, bool $throws ): void {
		$id = $this->start( $kind->workflow()->compensate_on_failure()->must_complete_within( hours: 1 ), $kind, $throws );

		$this->expire( $id );
		$this->let_needed_items_end( $kind );
		$this->let_late_items_end( $kind );

		$this->assert_calls( [ 'Counts 0', 'UndoSecond 1', 'UndoFirst 1' ] );
		$this->assert_expired( $id );
		$this->assertArrayNotHasKey( 'each', $this->state_of( $id ) );
	}

	/** @dataProvider kinds */
	public function test_expired_after_it_has_settled_the_step_and_each_late_success_are_undone( StepKind $kind, bool $throws ): void {
		$id = $this->start( $kind->workflow()->delay( days: 1 )->compensate_on_failure()->must_complete_within( hours: 1 ), $kind, $throws );
		$this->let_needed_items_end( $kind );
		Wait::until( fn () => in_array( 'delay', array_column( $this->jobs_of( $id ), 'kind' ), true ), 'the delay' );

		$this->expire( $id );
		Journal::await( 'UndoFirst' );
		$this->let_late_items_end( $kind );

		$this->assert_calls( [ 'Counts 0', 'Second 1', 'UndoSecond 1', 'UndoFirst 1', ...array_fill( 0, $throws ? 0 : $kind->spare, 'UndoSecond 1' ) ] );
		$this->assert_expired( $id );
		$this->assert_results( $kind, $id );
	}

	/** Returns once all three items are running. */
	private function start( WorkflowBuilder $workflow, StepKind $kind, bool $throws ): int {
		$id = $workflow->dispatch( StepKind::PAYLOAD + [ 'held' => true, 'failing' => $throws ? range( 1, $kind->spare ) : [] ] );
		array_map( fn () => $this->standalone( 'Queuety::worker()->run();' ), range( 1, 3 ) );
		Journal::await( 'Work', 3 );
		return $id;
	}

	private function let_needed_items_end( StepKind $kind, int $round = 1 ): void {
		$this->let_end( range( $kind->spare + 1, 3 ), $round );
	}

	private function let_late_items_end( StepKind $kind, int $round = 1 ): void {
		$this->let_end( range( 1, $kind->spare ), $round );
	}

	/** Returns once their results are committed. */
	private function let_end( array $items, int $round ): void {
		$jobs = $this->db->column( "SELECT id FROM {jobs} WHERE kind = 'item' ORDER BY id" );
		foreach ( $items as $item ) {
			Gate::open( "$round.$item" );
			$job = $jobs[ 3 * ( $round - 1 ) + $item - 1 ];
			Wait::until( static fn () => 'processing' !== Queuety::find_job( $job )->status->value, "item $item of round $round" );
		}
	}

	/** Moves the deadline into the past, so that it passes at a known point. */
	private function expire( int $id ): void {
		$this->db->run( "UPDATE {workflows} SET deadline_at = UTC_TIMESTAMP() - INTERVAL 1 MINUTE WHERE id = $id" );
		$this->await_status( $id, 'failed' );
	}

	private static function needed( StepKind $kind, int $round ): array {
		return array_map( static fn ( int $item ) => "$item of round $round", range( $kind->spare + 1, 3 ) );
	}

	/** Waits until the workers have nothing left to do. The items are only counted, since they start in any order. */
	private function assert_calls( array $others, int $items = 3 ): void {
		$busy = "SELECT 1 FROM {jobs} j JOIN {workflows} w ON w.id = workflow_id
			WHERE j.status = 'processing' OR ( j.status = 'pending' AND w.status <> 'paused' )";
		Wait::until( fn () => [] === $this->db->rows( $busy ), 'the workers to be idle' );
		$this->assertSame( $others, array_values( preg_grep( '/^Work/', StepKind::traces()[0], PREG_GREP_INVERT ) ) );
		$this->assertCount( $items, Journal::calls( 'Work' ) );
	}

	private function assert_results( StepKind $kind, int $id, int $round = 1 ): void {
		$state = $this->state_of( $id );
		$this->assertSame( self::needed( $kind, $round ), StepKind::results( $state ) );
		$this->assertSame( [ $kind->calls, 0 ], [ $state['each']['succeeded'], $state['each']['failed'] ] );
	}
}

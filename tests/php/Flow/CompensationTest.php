<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\Undo;
use QueuetyTests\Flow\Handlers\UndoFirst;
use QueuetyTests\Flow\Handlers\UndoSecond;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class CompensationTest extends TestCase {
	public function test_a_cancel_undoes_in_reverse_in_the_caller_each_with_the_state_its_step_left(): void {
		$id = $this->parked( [ '_secret' => 1 ] );

		Queuety::cancel_workflow( $id );

		$this->assertSame( [ 'First', 'Second', 'UndoSecond', 'UndoFirst', 'Alert' ], Journal::names() );
		$this->assertSame( [ [ 'first' => true ] ], Journal::data( 'UndoFirst' ) );
		$this->assertSame( [ [ 'first' => true, 'second' => true ] ], Journal::data( 'UndoSecond' ) );
		$this->assertSame( getmypid(), Journal::await( 'UndoFirst' )->pid );
	}

	public function test_one_that_throws_is_logged_and_does_not_stop_the_others(): void {
		$id = $this->parked( [ 'undo_throws' => 'UndoSecond' ] );

		Queuety::cancel_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'First', 'Second', 'UndoSecond', 'UndoFirst', 'Alert' ], Journal::names() );
		$this->assertSame( [ 'the refund was refused' ], array_column( $this->failures_of( $id ), 'error_message' ) );
	}

	public function test_a_failure_undoes_only_on_request_and_then_cannot_be_retried(): void {
		$plain = $this->saga()->then( Throws::class )->dispatch();
		$this->flush();
		$this->assertSame( [ 'First', 'Second', 'Throws' ], Journal::names() );

		$id = $this->saga()->then( Throws::class )->compensate_with( Undo::class )->compensate_on_failure()->dispatch();
		$this->flush();

		$this->assertSame( [ 'Throws', 'UndoSecond', 'UndoFirst' ], array_slice( Journal::names(), 5 ) );
		$this->assert_throws( RuntimeException::class, 'compensated', static fn () => Queuety::retry_workflow( $id ) );
		Queuety::retry_workflow( $plain );
		$this->assert_status( 'running', $plain );
	}

	public function test_cancelling_a_compensated_workflow_undoes_nothing_twice(): void {
		$id = $this->saga()->then( Throws::class )->compensate_on_failure()->dispatch();
		$this->flush();

		Queuety::cancel_workflow( $id );

		$this->assertSame( [ 'First', 'Second', 'Throws', 'UndoSecond', 'UndoFirst', 'Alert' ], Journal::names() );
	}

	public function test_each_round_of_a_loop_is_undone(): void {
		$id = $this->workflow()->then( Counts::class, 'top' )->compensate_with( Undo::class )->repeat_until( 'top', 'count', 3 )
			->wait_for_signal( 'never' )->dispatch();
		$this->flush();

		Queuety::cancel_workflow( $id );

		$this->assertSame( [ 3, 2, 1 ], array_column( Journal::data( 'Undo' ), 'count' ) );
	}

	public function test_every_kind_of_step_can_be_undone(): void {
		foreach ( StepKind::all() as $run => $kind ) {
			$id = $kind->workflow()->wait_for_signal( 'never' )->dispatch( StepKind::PAYLOAD + compact( 'run' ) );
			Queuety::signal( $id, $kind->signal ?? 'stray' );
			$this->flush();

			Queuety::cancel_workflow( $id );

			$this->assertSame( [ ...$kind->trace(), 'UndoSecond 1', 'UndoFirst 1' ], StepKind::traces()[ $run ], $run );
		}
	}

	public function test_a_child_is_undone_before_its_parent(): void {
		$child = $this->workflow( Third::class )->compensate_with( Undo::class )->wait_for_signal( 'never' );
		$id    = $this->saga()->run_workflow( 'inner', $child )->dispatch();
		$this->flush();

		Queuety::cancel_workflow( $id );

		$this->assertSame( [ 'Undo', 'UndoSecond', 'UndoFirst', 'Alert' ], array_slice( Journal::names(), 3 ) );
	}

	public function test_rule_6_expiry_waits_for_the_late_step_and_undoes_it_too(): void {
		$late = [
			'then'     => fn () => $this->saga()->then( Gated::class ),
			'parallel' => fn () => $this->saga()->parallel( [ Third::class, Gated::class ] ),
			'for_each' => fn () => $this->saga()->for_each( 'items', Item::class, 'each' ),
		];
		$ids  = [];
		foreach ( $late as $run => $workflow ) {
			$ids[ $run ] = $workflow()->compensate_with( Undo::class )->compensate_on_failure()->must_complete_within( 2 )->on_queue( $run )
				->dispatch( [ 'run' => $run, 'items' => [ 'gated' ] ] );
			$workers[]   = $this->standalone( 'Queuety::worker()->flush( $run );', compact( 'run' ) );
		}
		Journal::await( 'Gated', 2 );
		Journal::await( 'Item' );

		$this->outlast_deadline( end( $ids ) );
		$this->flush();
		array_map( $this->assert_expired( ... ), $ids );
		$this->assertSame( [], preg_grep( '/^Undo/', Journal::names() ) );
		Gate::open();
		array_map( static fn ( Process $worker ) => $worker->finish(), $workers );

		foreach ( array_keys( $ids ) as $run ) {
			$this->assertSame( [ 'Undo 0', 'UndoSecond 0', 'UndoFirst 0' ], array_values( preg_grep( '/^Undo/', StepKind::traces()[ $run ] ) ), $run );
		}
		$states = array_column( Journal::data( 'Undo' ), null, 'run' );
		$this->assertArrayHasKey( 'gated_by', $states['then'] );
		$this->assertSame( 1, $states['for_each']['each']['succeeded'] );
	}

	public function test_rules_6_and_7_expiry_waits_for_the_late_step_of_a_child_too(): void {
		$child = $this->workflow( Gated::class )->compensate_with( Undo::class );
		$id    = $this->saga()->run_workflow( 'inner', $child )->compensate_on_failure()->must_complete_within( 2 )->dispatch();
		$slow  = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		$this->outlast_deadline( $id );
		$this->flush();
		Gate::open();
		$slow->finish();

		$this->assert_expired( $id );
		$this->assertSame( [ 'Gated', 'Gated.done', 'Undo', 'UndoSecond', 'UndoFirst' ], array_slice( Journal::names(), 2 ) );
	}

	public function test_rule_6_a_step_that_ends_after_a_cancel_is_undone(): void {
		$id   = $this->saga()->then( Gated::class )->compensate_with( Undo::class )->dispatch();
		$slow = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		Queuety::cancel_workflow( $id );
		Gate::open();
		$slow->finish();

		$this->assertSame( [ 'Gated', 'UndoSecond', 'UndoFirst', 'Alert', 'Gated.done', 'Undo' ], array_slice( Journal::names(), 2 ) );
		$this->assertSame( $slow->pid, Journal::data( 'Undo' )[0]['gated_by'] );
	}

	public function test_a_worker_finishes_the_compensation_of_a_caller_that_was_killed(): void {
		$id     = $this->parked( [ 'undo_waits' => 'UndoFirst' ] );
		$caller = $this->standalone( 'define( "QUEUETY_STALE_TIMEOUT", 1 ); Queuety::cancel_workflow( $id );', compact( 'id' ) );
		Journal::await( 'UndoFirst' );

		$caller->kill();
		Gate::open( 'undo' );
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );
		$this->work();
		Journal::await( 'Alert' );

		$this->assertSame( [ 'UndoSecond', 'UndoFirst', 'UndoFirst', 'Alert' ], array_slice( Journal::names(), 2 ) );
		$this->assert_status( 'cancelled', $id );
	}

	public function test_compensation_goes_on_in_order_after_its_worker_was_killed(): void {
		$id = $this->saga()->then( Throws::class )->compensate_on_failure()->dispatch( [ 'undo_waits' => 'UndoSecond' ] );
		$this->work( '--workers=2' );

		posix_kill( Journal::await( 'UndoSecond' )->pid, SIGKILL );
		Journal::await( 'UndoSecond', 2 );
		Gate::open( 'undo' );
		Journal::await( 'UndoFirst' );

		$this->assertSame( [ 'UndoSecond', 'UndoSecond', 'UndoFirst' ], array_slice( Journal::names(), 3 ) );
		$this->assertSame( 'boom', $this->error_of( $id ) );
	}

	private function saga(): WorkflowBuilder {
		return $this->workflow()->max_attempts( 1 )->on_cancel( Alert::class )
			->then( First::class )->compensate_with( UndoFirst::class )
			->then( Second::class )->compensate_with( UndoSecond::class );
	}

	/** A saga whose two steps have run. */
	private function parked( array $payload ): int {
		$id = $this->saga()->wait_for_signal( 'never' )->dispatch( $payload );
		$this->flush();
		return $id;
	}
}

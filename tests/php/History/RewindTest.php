<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\UndoFirst;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use RuntimeException;

final class RewindTest extends HistoryTestCase {
	public function test_it_restores_the_state_with_its_private_keys_and_runs_the_later_steps_again(): void {
		$id = $this->play( $this->workflow( Counts::class, Counts::class, First::class ), [ '_token' => 'x' ] );

		Queuety::rewind_workflow( $id, to_step: 0 );

		$this->assert_status( 'running', $id );
		$this->assertSame( [ 'count' => 1 ], $this->state_of( $id ) );
		$this->assertNull( $this->db->value( 'SELECT completed_at FROM {workflows}' ) );
		$this->assertSame( 2, $this->flush() );
		$this->assertSame( [ '_token' => 'x', 'count' => 1 ], Journal::data( 'Counts' )[2] );
		$this->assertSame( [ 'count' => 2 ], Queuety::workflow_state_at( $id, 1 ), 'History must not keep what the rewind took away.' );
		$this->assertContains( 'workflow_rewound', array_column( Queuety::logger()->for_workflow( $id ), 'event' ) );
	}

	public function test_a_failed_workflow_loses_its_error(): void {
		$id = $this->play( $this->workflow( First::class, Second::class, Throws::class )->max_attempts( 1 ) );
		Gate::open( 'fixed' );

		$this->site->wp( 'queuety', 'workflow', 'rewind', $id, 0 );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ [ 'error_message' => null, 'failed_at' => null ] ], $this->db->rows( 'SELECT error_message, failed_at FROM {workflows}' ) );
	}

	public function test_to_the_last_step_it_completes(): void {
		$id = $this->play( $this->workflow( First::class, Second::class ) );

		Queuety::rewind_workflow( $id, 1 );

		$this->assertSame( 0, $this->flush() );
		$this->assert_status( 'completed', $id );
	}

	public function test_items_run_again_and_a_used_signal_is_not_used_again(): void {
		$id = $this->play( $this->workflow( First::class )->for_each( 'items', Item::class )->wait_for_signal( 'go' ), [ 'items' => [ 'a', 'b' ] ] );
		Queuety::signal( $id, 'go' );

		Queuety::rewind_workflow( $id, 0 );
		$this->flush();

		$this->assertSame( [ 'a', 'b', 'a', 'b' ], Journal::data( 'Item' ) );
		$this->assert_status( 'waiting_for_signal', $id );
	}

	public function test_the_queued_step_is_dropped(): void {
		$id = $this->workflow( Counts::class, Counts::class, Counts::class )->dispatch();
		$this->run_one();
		$this->run_one();

		Queuety::rewind_workflow( $id, 0 );

		$this->assertSame( 2, $this->flush() );
		$this->assertSame( [ 'count' => 3 ], $this->state_of( $id ) );
	}

	public function test_the_result_of_a_step_that_was_running_is_not_merged(): void {
		$id     = $this->workflow( First::class )->wait_for_signal( 'go' )->then( Gated::class )->dispatch();
		Queuety::signal( $id, 'go' );
		$worker = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		Queuety::rewind_workflow( $id, 0 );
		Gate::open();
		$worker->finish();

		$this->assert_status( 'waiting_for_signal', $id );
		$this->assertSame( [ 'first' => true ], $this->state_of( $id ) );
	}

	public function test_what_it_waited_for_no_longer_moves_it(): void {
		$other = Queuety::workflow( 'other' )->wait_for_signal( 'go' )->dispatch();
		$id    = $this->play( $this->workflow( First::class )->wait_for_signal( 'go' )->wait_for_workflow( $other ) );
		Queuety::signal( $id, 'go' );

		Queuety::rewind_workflow( $id, 0 );
		Queuety::signal( $other, 'go' );

		$this->assert_status( 'waiting_for_signal', $id );
	}

	public function test_a_child_that_was_under_way_is_cancelled_and_replaced(): void {
		$id = $this->play( $this->workflow( First::class )->run_workflow( 'child', Queuety::workflow( 'child' )->wait_for_signal( 'go' ) ) );

		Queuety::rewind_workflow( $id, 0 );
		$this->flush();

		$this->assert_status( 'running', $id );
		$children = $this->db->column( 'SELECT status FROM {workflows} WHERE parent_workflow_id = ? ORDER BY id', $id );
		$this->assertSame( [ 'cancelled', 'waiting_for_signal' ], $children );
	}

	/** The later steps would ship an order whose charge was refunded. */
	public function test_a_workflow_that_was_compensated_is_refused(): void {
		$saga = $this->workflow( First::class )->compensate_with( UndoFirst::class )->then( Throws::class );
		$id   = $this->play( $saga->max_attempts( 1 )->compensate_on_failure() );

		$this->assert_throws( RuntimeException::class, 'compensat|undo', static fn () => Queuety::rewind_workflow( $id, 0 ) );
	}

	public function test_a_step_without_a_recorded_state_is_refused(): void {
		$id = $this->play( $this->workflow( First::class )->wait_for_signal( 'go' ) );

		$this->assert_throws( RuntimeException::class, 'step 1', static fn () => Queuety::rewind_workflow( $id, 1 ) );
		$this->assert_throws( \Exception::class, 'step', static fn () => Queuety::rewind_workflow( $id, -1 ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::rewind_workflow( 999, 0 ) );
		$this->assert_command_fails( 'step 7', $this->site->start( 'queuety', 'workflow', 'rewind', $id, 7 ) );
		$this->assert_status( 'waiting_for_signal', $id );
	}
}

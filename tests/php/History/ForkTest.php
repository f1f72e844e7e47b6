<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\UndoFirst;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use RuntimeException;

final class ForkTest extends HistoryTestCase {
	public function test_a_step_that_ran_before_the_fork_is_undone_only_by_its_source(): void {
		$id = $this->play( $this->workflow( First::class )->compensate_with( UndoFirst::class )->wait_for_signal( 'go' ) );

		Queuety::cancel_workflow( Queuety::fork_workflow( $id ) );
		$this->assertSame( [], Journal::data( 'UndoFirst' ) );

		Queuety::cancel_workflow( $id );
		$this->assertCount( 1, Journal::data( 'UndoFirst' ) );
	}

	public function test_the_copy_goes_on_from_the_same_step_with_a_history_of_its_own(): void {
		$id = $this->workflow( First::class, Second::class )->idempotency_key( 'order-1' )->dispatch( [ '_token' => 'x' ] );
		$this->run_one();

		$fork = Queuety::fork_workflow( $id );
		$this->flush();

		$this->assertSame( 2, $this->count_workflows( 'completed' ) );
		$this->assertSame( array_fill( 0, 2, [ '_token' => 'x', 'first' => true ] ), Journal::data( 'Second' ) );
		$this->assertMatchesRegularExpression( '/^test_fork_\d+$/', Queuety::workflow_status( $fork )->name );
		$this->assertSame( [ '1 step_started', '1 step_completed' ], $this->outline( $fork ) );
		$this->assertSame( [ 'first' => true, 'second' => true ], Queuety::workflow_state_at( $fork, 1 ) );
		$this->assertSame( $fork, $this->fork_note( $id )['forked_workflow_id'] );
		$this->assertSame( $id, $this->fork_note( $fork )['forked_from_workflow_id'] );
		$this->assertSame( $id, $this->workflow( First::class )->idempotency_key( 'order-1' )->dispatch() );
	}

	public function test_the_copy_of_a_waiting_workflow_waits_for_its_own_signal(): void {
		$id   = $this->play( $this->workflow( First::class )->wait_for_signal( 'go' ) );
		$fork = Queuety::fork_workflow( $id );

		Queuety::signal( $id, 'go' );

		$this->assert_status( 'completed', $id );
		$this->assert_status( 'waiting_for_signal', $fork );
	}

	public function test_the_copy_of_a_fan_out_runs_all_of_its_items(): void {
		$id = Queuety::workflow( 'w' )->for_each( 'items', Item::class, 'found' )->dispatch( [ 'items' => [ 'a', 'b', 'c' ] ] );
		$this->run_one();

		$fork = Queuety::fork_workflow( $id );
		$this->flush();

		$this->assertSame( [ 3, 3 ], [ $this->state_of( $id )['found']['succeeded'], $this->state_of( $fork )['found']['succeeded'] ] );
	}

	public function test_the_copy_of_a_failed_workflow_runs_and_that_of_a_completed_one_does_not_hang(): void {
		$failed = $this->play( $this->workflow( Throws::class )->max_attempts( 1 ) );
		Gate::open( 'fixed' );

		$this->assertStringContainsString( "The fork of #$failed is workflow #" . ( $failed + 1 ), $this->site->wp( 'queuety', 'workflow', 'fork', $failed ) );
		$this->flush();

		$this->assert_status( 'failed', $failed );
		$this->assert_status( 'completed', Queuety::fork_workflow( $failed + 1 ) );
	}

	public function test_a_copy_and_a_replay_keep_the_deadline(): void {
		$id     = $this->workflow( First::class )->delay( hours: 1 )->must_complete_within( seconds: 1 )->on_deadline( Alert::class )->dispatch();
		$copies = [ Queuety::fork_workflow( $id ), Queuety::replay_workflow( Queuety::export_workflow( $id ) ) ];

		array_map( $this->outlast_deadline( ... ), $copies );
		$this->flush();

		array_map( $this->assert_expired( ... ), $copies );
		$this->assertCount( 3, Journal::calls( 'Alert' ) );
	}

	public function test_the_copy_of_a_parent_gets_a_child_of_its_own(): void {
		$id   = $this->play( Queuety::workflow( 'w' )->run_workflow( 'child', Queuety::workflow( 'child' )->wait_for_signal( 'go' ) ) );
		$fork = Queuety::fork_workflow( $id );

		Queuety::signal( $this->db->value( 'SELECT id FROM {workflows} WHERE parent_workflow_id = ?', $fork ), 'go' );

		$this->assert_status( 'completed', $fork );
		$this->assert_status( 'running', $id );
	}

	public function test_a_name_of_the_greatest_length_can_be_forked_and_an_unknown_id_cannot(): void {
		$id = Queuety::workflow( str_repeat( 'é', 255 ) )->then( First::class )->dispatch();

		$this->assert_status( 'running', Queuety::fork_workflow( $id ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::fork_workflow( 999 ) );
	}

	private function fork_note( int $id ): array {
		return json_decode( array_column( Queuety::logger()->for_workflow( $id ), 'context', 'event' )['workflow_forked'], true );
	}
}

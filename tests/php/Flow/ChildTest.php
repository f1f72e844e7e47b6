<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Flow\Handlers\Undo;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class ChildTest extends TestCase {
	public function test_a_child_starts_from_the_parents_state_and_the_next_step_sees_its_result(): void {
		$id = $this->parent_of( $this->workflow( Second::class )->on_queue( 'other' ) )->dispatch( [ 'price' => 1.0 ] );
		$this->flush();
		$child = Queuety::workflow_status( $this->child_of( $id ) );
		$this->assertSame( [ 'inner', $id, 1 ], [ $child->name, $child->parent_workflow_id, $child->parent_step_index ] );
		$this->assert_status( 'running', $id );

		$this->flush( 'other,default' );

		$this->assertSame( [ [ 'price' => 1.0, 'first' => true ] ], Journal::data( 'Second' ) );
		$this->assertSame( [ [ 'price' => 1.0, 'first' => true, 'second' => true ] ], Journal::data( 'Third' ) );
	}

	public function test_a_failure_climbs_to_the_top_and_a_retry_goes_on_from_the_failed_step(): void {
		$middle = $this->workflow()->run_workflow( 'leaf', $this->workflow( Second::class, Throws::class )->max_attempts( 1 ) );
		$id     = $this->parent_of( $middle )->dispatch();
		$this->flush();
		$this->assertSame( 3, $this->count_workflows( 'failed' ) );
		$this->assertStringContainsString( 'boom', $this->error_of( $id ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( 3, $this->count_workflows( 'completed' ) );
		$this->assertSame( [ 'First', 'Second', 'Throws', 'Throws', 'Third' ], Journal::names() );
	}

	public function test_a_parent_takes_the_result_of_a_child_that_was_retried_by_itself(): void {
		$id = $this->parent_of( $this->workflow( Throws::class )->max_attempts( 1 ) )->dispatch();
		$this->flush();
		Gate::open( 'fixed' );
		Queuety::retry_workflow( $this->child_of( $id ) );
		$this->flush();

		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'First', 'Throws', 'Throws', 'Third' ], Journal::names() );
	}

	public function test_a_cancelled_parent_stays_cancelled_and_so_does_its_running_child(): void {
		$id   = $this->parent_of( $this->workflow( Gated::class, Second::class ) )->dispatch();
		$slow = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		Queuety::cancel_workflow( $id );
		Gate::open();
		$slow->finish();

		$this->assertSame( 2, $this->count_workflows( 'cancelled' ) );
		$this->assertSame( [ 'First', 'Gated', 'Gated.done' ], Journal::names() );
	}

	public function test_a_cancelled_child_fails_its_parent_and_a_retry_starts_a_new_one(): void {
		$id = $this->parent_of( $this->workflow()->wait_for_signal( 'go' ) )->dispatch();
		$this->flush();

		Queuety::cancel_workflow( $this->child_of( $id ) );
		$this->assertStringContainsString( 'cancelled', $this->error_of( $id ) );
		Queuety::retry_workflow( $id );
		Queuety::signal( $this->child_of( $id ), 'go' );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( 3, $this->count_workflows() );
	}

	public function test_rule_7_a_parent_expires_while_its_child_waits_which_cancels_the_child(): void {
		$child = $this->workflow()->wait_for_signal( 'go' )->on_cancel( Undo::class );
		$id    = $this->parent_of( $child )->must_complete_within( 1 )->on_deadline( Alert::class )->dispatch();
		$this->flush();

		$this->outlast_deadline( $id );
		$this->flush();

		$this->assert_expired( $id );
		$this->assert_status( 'cancelled', $this->child_of( $id ) );
		$this->assertEqualsCanonicalizing( [ 'First', 'Alert', 'Undo' ], Journal::names() );
	}

	public function test_a_nested_or_started_workflow_keeps_its_deadline(): void {
		$child   = $this->workflow()->delay( hours: 1 )->must_complete_within( 1 )->on_deadline( Alert::class );
		$parent  = $this->workflow()->run_workflow( 'inner', $child )->dispatch();
		$starter = $this->workflow()->start_workflows( 'items', $child )->dispatch( [ 'items' => [ 1 ] ] );
		$started = $this->state_of( $starter )['started_workflow_ids'][0];

		$this->outlast_deadline( $started );
		$this->flush();

		$this->assert_expired( $started );
		$this->assert_expired( $this->child_of( $parent ) );
		$this->assertStringContainsString( 'Deadline exceeded', $this->error_of( $parent ) );
		$this->assertSame( [ 'Alert', 'Alert' ], Journal::names() );
	}

	private function parent_of( WorkflowBuilder $child ): WorkflowBuilder {
		return $this->workflow( First::class )->run_workflow( 'inner', $child )->then( Third::class );
	}

	private function child_of( int $id ): int {
		return $this->db->value( 'SELECT MAX( id ) FROM {workflows} WHERE parent_workflow_id = ?', $id );
	}
}

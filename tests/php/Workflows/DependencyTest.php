<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class DependencyTest extends TestCase {
	public function test_a_workflow_waits_for_another_and_gets_its_public_state(): void {
		$other = $this->workflow( First::class )->on_queue( 'other' )->dispatch( [ '_secret' => 1, 'a' => 1 ] );
		$id    = $this->workflow( Second::class )->wait_for_workflow( $other, 'upstream' )->then( Third::class )->dispatch();

		$this->flush();
		$status = Queuety::workflow_status( $id );
		$this->assertSame( [ WorkflowStatus::WaitingForWorkflows, 'workflow', [ "$other" ] ], [ $status->status, $status->wait_type, $status->waiting_for ] );

		$this->flush( 'other' );
		$this->flush();
		$this->assertSame( [ 'second' => true, 'upstream' => [ 'a' => 1, 'first' => true ], 'third' => true ], $this->state_of( $id ) );
	}

	public function test_an_id_from_the_state_that_has_already_completed_is_merged_at_the_top_level(): void {
		$other = $this->workflow( First::class )->dispatch();
		$this->flush();

		$id = $this->workflow()->wait_for_workflow( 'other' )->then( Second::class )->dispatch( [ 'other' => $other ] );
		$this->flush();

		$this->assertSame( [ 'other' => $other, 'first' => true, 'second' => true ], $this->state_of( $id ) );
	}

	public function test_a_failure_runs_down_a_chain_of_waiters(): void {
		$first  = $this->workflow( Throws::class )->max_attempts( 1 )->on_queue( 'other' )->dispatch();
		$second = $this->workflow()->wait_for_workflow( $first )->dispatch();
		$third  = $this->workflow()->wait_for_workflow( $second )->then( First::class )->dispatch();

		$this->flush();
		$this->flush( 'other,default' );

		$this->assert_status( 'failed', $second );
		$this->assert_status( 'failed', $third );
		$this->assertSame( [ 'Throws' ], Journal::names() );
	}

	public function test_a_cancel_fails_the_waiter(): void {
		$other = $this->workflow( First::class )->on_queue( 'other' )->dispatch();
		$id    = $this->workflow()->wait_for_workflow( $other )->dispatch();
		$this->flush();

		Queuety::cancel_workflow( $other );

		$this->assert_status( 'failed', $id );
	}

	public function test_waiting_for_an_unknown_workflow_fails(): void {
		$id = $this->workflow( First::class )->wait_for_workflow( 'other' )->dispatch( [ 'other' => 404 ] );

		$this->flush();

		$this->assert_status( 'failed', $id );
		$this->assertStringContainsString( '404', $this->error_of( $id ) );
	}

	public function test_waits_that_race_with_the_completion_are_not_lost(): void {
		$this->await_workers( $this->work( '--workers=2' ), 2 );

		foreach ( range( 1, 100 ) as $n ) {
			$this->workflow( Second::class )->wait_for_workflow( $this->workflow( First::class )->dispatch() )->dispatch();
		}

		Wait::until( fn () => 200 === $this->count_workflows( 'completed' ), 'every waiter to wake' );
		$this->assertCount( 200, Journal::calls() );
	}
}

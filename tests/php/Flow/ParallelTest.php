<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class ParallelTest extends TestCase {
	public function test_the_step_after_the_join_sees_every_result(): void {
		$id = $this->workflow()->parallel( [ First::class, Second::class ] )->then( Third::class )->dispatch( [ 'a' => 1 ] );
		$this->assertSame( 2, $this->count_jobs( 'pending' ) );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ [ 'a' => 1, 'first' => true, 'second' => true ] ], Journal::data( 'Third' ) );
	}

	public function test_branches_run_at_the_same_time_and_the_join_waits_for_the_slowest(): void {
		$this->await_workers( $this->work( '--workers=2' ), 2 );
		$id = $this->workflow()->parallel( [ Gated::class, First::class ] )->then( Third::class )->dispatch();

		Wait::until( fn () => isset( $this->state_of( $id )['first'] ), 'the quick branch' );
		$this->assertSame( 0, Queuety::workflow_status( $id )->current_step );
		Gate::open();
		$this->await_status( $id, 'completed' );

		$this->assertSame( [ [ 'first' => true, 'gated_by' => Journal::await( 'Gated' )->pid ] ], Journal::data( 'Third' ) );
	}

	public function test_a_retry_reruns_only_the_branch_that_failed(): void {
		$id = $this->workflow()->parallel( [ First::class, Throws::class ] )->then( Third::class )->max_attempts( 1 )->dispatch();
		$this->flush();
		$this->assert_status( 'failed', $id );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'First', 'Throws', 'Throws', 'Third' ], Journal::names() );
		$this->assertSame( [ 'first' => true, 'throws' => true, 'third' => true ], $this->state_of( $id ) );
	}

	public function test_a_retry_does_not_double_a_branch_that_is_still_running(): void {
		$id   = $this->workflow()->parallel( [ Gated::class, Throws::class ] )->then( Third::class )->max_attempts( 1 )->dispatch();
		$slow = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );
		$this->flush();
		$this->assert_status( 'failed', $id );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		Gate::open();
		$slow->finish();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'Gated', 'Throws', 'Gated.done', 'Throws', 'Third' ], Journal::names() );
	}
}

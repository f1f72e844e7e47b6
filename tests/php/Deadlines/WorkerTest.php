<?php

declare(strict_types=1);

namespace QueuetyTests\Deadlines;

use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class WorkerTest extends TestCase {
	public function test_rule_11_a_worker_expires_workflows_of_any_queue_within_a_second(): void {
		$this->work();
		$id  = $this->workflow( First::class )->on_queue( 'unserved' )->must_complete_within( 2 )->on_deadline( Alert::class )->dispatch();
		$due = microtime( true ) + 2;

		$failed = $this->await_status( $id, 'failed' );

		$this->assertGreaterThanOrEqual( $this->deadline_of( $id ), $failed );
		$this->assertLessThan( 1 + self::SLACK, $failed - $due );
		$this->assertLessThan( 2 + self::SLACK, Journal::await( 'Alert' )->at - $due );
	}

	/**
	 * @testWith [1]
	 *           [2]
	 */
	public function test_rule_11_the_alert_is_on_time_when_every_worker_is_stuck_in_a_step( int $count ): void {
		$workers = $this->await_workers( $this->work( "--workers=$count" ), $count );
		$id      = $this->workflow( Gated::class )->must_complete_within( 2 )->on_deadline( Alert::class )->dispatch();
		$due     = microtime( true ) + 2;
		$this->dispatch_many( 3, $this->workflow( Gated::class ) );
		Journal::await( 'Gated', $count );

		$this->assertLessThan( 1 + self::SLACK, $this->await_status( $id, 'failed' ) - $due );
		$alert = Journal::await( 'Alert' );
		$this->assertLessThan( 2 + self::SLACK, $alert->at - $due );
		$this->assertNotContains( $alert->pid, $workers );
		$this->assertCount( $count, Journal::calls( 'Gated' ), 'The extra process must take no ordinary work.' );

		Gate::open();
		$this->await_completed( 3 );
		$this->assertCount( 1, Journal::calls( 'Alert' ) );
	}

	public function test_rule_11_an_unsupervised_worker_expires_a_workflow_during_a_handler(): void {
		$this->standalone( 'Queuety::worker()->run();' );
		$this->workflow( Gated::class )->dispatch();
		Journal::await( 'Gated' );
		$id  = $this->workflow( First::class )->must_complete_within( 1 )->on_deadline( Alert::class )->dispatch();
		$due = microtime( true ) + 1;

		$this->assertLessThan( 1 + self::SLACK, $this->await_status( $id, 'failed' ) - $due );

		Gate::open();
		Journal::await( 'Alert' );
		$this->assertSame( [], Journal::calls( 'First' ) );
	}
}

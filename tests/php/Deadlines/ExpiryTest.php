<?php

declare(strict_types=1);

namespace QueuetyTests\Deadlines;

use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class ExpiryTest extends TestCase {
	public function test_rules_3_6_and_10_a_workflow_that_is_overdue_in_the_queue_fails_unrun(): void {
		$late   = $this->workflow( First::class )->must_complete_within( 1 )->dispatch();
		$prompt = $this->workflow( Second::class )->must_complete_within( minutes: 1 )->dispatch();
		$waiter = $this->workflow()->wait_for_workflow( $late )->dispatch();
		$this->outlast_deadline( $late );

		$this->flush();
		$this->flush();

		$this->assert_expired( $late );
		$this->assertSame( 1, $this->count_events( $late, 'workflow_deadline_exceeded' ) );
		$this->assertSame( [ 'Second' ], Journal::names() );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
		$this->assert_status( 'completed', $prompt );
		$this->assert_status( 'failed', $waiter );

		$status = Queuety::workflow_status( $late );
		$this->assertSame( [ 'failed', 'Deadline exceeded' ], [ $status->status->value, $status->error_message ] );
		$deadline = is_string( $status->deadline_at ) ? strtotime( "$status->deadline_at UTC" ) : $status->deadline_at->getTimestamp();
		$this->assertSame( $this->deadline_of( $late ), $deadline );
	}

	public function test_rule_3_only_a_running_workflow_is_overdue(): void {
		$timed     = fn ( string $step ) => $this->workflow( $step )->max_attempts( 1 )->must_complete_within( hours: 1 )->on_deadline( Alert::class );
		$completed = $timed( First::class )->dispatch();
		$failed    = $timed( Throws::class )->dispatch();
		$this->flush();
		[ $cancelled, $running ] = $this->dispatch_many( 2, $timed( Second::class ) );
		Queuety::cancel_workflow( $cancelled );

		$this->db->run( 'UPDATE {workflows} SET deadline_at = UTC_TIMESTAMP() - INTERVAL 1 MINUTE' );
		$this->flush();

		$this->assert_expired( $running );
		$this->assert_status( 'completed', $completed );
		$this->assert_status( 'cancelled', $cancelled );
		$this->assertStringContainsString( 'boom', Queuety::workflow_status( $failed )->error_message );
		$this->assertSame( [ [ 'n' => 2 ] ], Journal::data( 'Alert' ) );
	}

	public function test_rule_6_a_running_step_ends_undisturbed_and_the_workflow_does_not_move_past_it(): void {
		$this->await_workers( $this->work( '--workers=2' ), 2 );
		$last   = $this->workflow( Sleeps::class )->must_complete_within( 2 )->dispatch( [ 'seconds' => 3.2 ] );
		$middle = $this->workflow( Gated::class, Second::class )->must_complete_within( 2 )->dispatch();
		Journal::await( 'Gated' );

		$this->await_status( $middle, 'failed' );
		Gate::open();
		Wait::until( fn () => $this->count_events( $last, 'completed' ) && $this->count_events( $middle, 'completed' ), 'both late steps to be logged' );

		$this->assertGreaterThanOrEqual( 3.2, microtime( true ) - Journal::await( 'Sleeps' )->at );
		$this->assertSame( [], Journal::calls( 'Second' ) );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
		foreach ( [ $last, $middle ] as $id ) {
			$this->assert_expired( $id );
			$this->assertSame( 0, Queuety::workflow_status( $id )->current_step );
			$this->assertSame( 0, $this->count_events( $id, 'workflow_completed' ) );
		}
	}

	public function test_rule_6_a_job_claimed_in_time_does_not_start_after_the_deadline(): void {
		$this->dispatch_many( 100, $this->workflow( Sleeps::class ), [ 'seconds' => 0 ] );
		$this->workflow( Sleeps::class )->dispatch( [ 'seconds' => 3 ] );
		$late = $this->workflow( Sleeps::class )->must_complete_within( 2 )->dispatch( [ 'seconds' => 0 ] );

		$this->flush();

		$this->assert_expired( $late );
		$this->assertCount( 101, Journal::calls() );
	}

	public function test_rule_7_a_workflow_does_not_expire_while_it_waits_but_is_overdue_when_it_wakes(): void {
		$timed   = fn () => $this->workflow()->must_complete_within( 1 )->on_deadline( Alert::class );
		$other   = $this->workflow()->wait_for_signal( 'go' )->dispatch();
		$signal  = $timed()->wait_for_signal( 'go' )->then( First::class )->dispatch();
		$at_end  = $timed()->wait_for_signal( 'go' )->dispatch();
		$depends = $timed()->wait_for_workflow( $other )->then( First::class )->dispatch();
		$paused  = $timed()->then( First::class )->dispatch();
		Queuety::pause_workflow( $paused );
		$this->outlast_deadline( $paused );

		$this->flush();
		$this->assertSame( 0, $this->count_workflows( 'failed' ) );

		array_map( static fn ( int $id ) => Queuety::signal( $id, 'go' ), [ $other, $signal, $at_end ] );
		Queuety::resume_workflow( $paused );
		$this->flush();

		array_map( $this->assert_expired( ... ), [ $signal, $at_end, $depends, $paused ] );
		$this->assertSame( array_fill( 0, 4, 'Alert' ), Journal::names() );
	}

	public function test_rule_8_a_workflow_expires_during_a_delay_or_a_backoff(): void {
		$delayed = $this->workflow( First::class )->delay( minutes: 10 )->then( Second::class )->must_complete_within( 2 )->dispatch();
		$failing = $this->workflow( Throws::class )->must_complete_within( 2 )->dispatch();
		$this->flush();
		$this->outlast_deadline( $failing );

		$this->flush();

		$this->assert_expired( $delayed );
		$this->assert_expired( $failing );
		$this->assertSame( [ 'First', 'Throws' ], Journal::names() );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
	}

	public function test_rule_9_a_retry_keeps_the_deadline_and_expires_again(): void {
		$id       = $this->workflow( First::class )->must_complete_within( 1 )->on_deadline( Alert::class )->dispatch();
		$deadline = $this->deadline_of( $id );
		$this->outlast_deadline( $id );
		$this->flush();

		Queuety::retry_workflow( $id );
		$this->assert_status( 'running', $id );
		$this->assertSame( [ First::class ], $this->db->column( "SELECT handler FROM {jobs} WHERE status = 'pending'" ) );
		$this->assertSame( $deadline, $this->deadline_of( $id ) );

		$this->flush();
		$this->assert_expired( $id );
		$this->assertSame( [ 'Alert', 'Alert' ], Journal::names() );
		$this->assertSame( 2, $this->count_events( $id, 'workflow_deadline_exceeded' ) );
	}
}

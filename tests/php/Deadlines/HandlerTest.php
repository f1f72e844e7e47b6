<?php

declare(strict_types=1);

namespace QueuetyTests\Deadlines;

use Queuety\Enums\Priority;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\TestCase;

final class HandlerTest extends TestCase {
	public function test_rule_4_the_handler_gets_the_public_state_ahead_of_queued_work(): void {
		$id = $this->workflow( First::class, Second::class )->must_complete_within( 2 )->on_deadline( Alert::class )
			->with_priority( Priority::Low )->dispatch( [ '_secret' => 1, 'feed' => [ '_kept' => 1.0 ] ] );
		$this->run_one();
		$this->dispatch_many( 2, $this->workflow( Third::class )->with_priority( Priority::Urgent ) );
		$this->outlast_deadline( $id );

		$this->assertSame( 2, $this->flush() );

		$this->assertSame( [ 'First', 'Alert', 'Third', 'Third' ], Journal::names() );
		$this->assertSame( [ [ 'feed' => [ '_kept' => 1.0 ], 'first' => true ] ], Journal::data( 'Alert' ) );
	}

	public function test_rule_4_the_handler_runs_once_however_many_workers_there_are(): void {
		$supervisors = [ $this->work(), $this->work(), $this->work() ];
		$ids         = $this->dispatch_many( 20, $this->idle_workflow() );

		Journal::await( 'Alert', 20 );
		array_map( static fn ( Process $supervisor ) => $supervisor->signal( SIGTERM )->finish(), $supervisors );
		$this->flush();

		$this->assertEqualsCanonicalizing( range( 1, 20 ), array_column( Journal::data( 'Alert' ), 'n' ) );
		$this->assertSame( array_fill( 0, 20, 1 ), array_map( fn ( int $id ) => $this->count_events( $id, 'workflow_deadline_exceeded' ), $ids ) );
	}

	public function test_rule_4_another_worker_runs_the_handler_when_one_dies_inside_it(): void {
		$this->work();
		$this->idle_workflow()->dispatch( [ 'alert' => 'wait' ] );
		$first = Journal::await( 'Alert' );

		posix_kill( $first->pid, SIGKILL );

		$this->assertNotSame( $first->pid, Journal::await( 'Alert', 2 )->pid );
	}

	public function test_rule_4_a_handler_that_keeps_killing_its_worker_gets_three_tries(): void {
		$this->work();
		$id = $this->idle_workflow()->max_attempts( 10 )->dispatch( [ 'alert' => 'die' ] );

		Journal::await( 'Alert', 3, 30 );
		$this->let_workers_run( 1 );

		$this->assertCount( 3, Journal::calls( 'Alert' ) );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) + $this->count_jobs( 'processing' ) );
		$this->assert_expired( $id );
	}

	public function test_rule_5_an_exception_goes_no_further_than_the_log(): void {
		$id      = $this->idle_workflow()->dispatch( [ 'alert' => 'throw' ] );
		$missing = $this->idle_workflow()->on_deadline( 'NoSuchClass' )->dispatch();
		$this->outlast_deadline( $missing );

		$this->flush();

		$this->assertSame( [ 'Alert' ], Journal::names() );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
		foreach ( [ $id => 'the pager is down', $missing => 'NoSuchClass' ] as $workflow => $cause ) {
			$this->assert_expired( $workflow );
			$this->assertStringContainsString( $cause, implode( array_column( Queuety::logger()->for_workflow( $workflow ), 'error_message' ) ) );
		}
	}

	/** It sits in a delay, and expires after a second. */
	private function idle_workflow(): WorkflowBuilder {
		return $this->workflow()->delay( hours: 1 )->must_complete_within( 1 )->on_deadline( Alert::class );
	}
}

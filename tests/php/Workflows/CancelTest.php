<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class CancelTest extends TestCase {
	public function test_on_cancel_runs_in_the_caller_with_the_public_state(): void {
		$id = $this->workflow( First::class, Second::class )->on_cancel( Alert::class )->dispatch( [ '_secret' => 1, 'a' => 1 ] );
		$this->run_one();

		Queuety::cancel_workflow( $id );

		$this->assertSame( [ [ 'a' => 1, 'first' => true ] ], Journal::data( 'Alert' ) );
		$this->assertSame( getmypid(), Journal::await( 'Alert' )->pid );
		$this->assertSame( 0, $this->flush() );
		$this->assertSame( [ 'First', 'Alert' ], Journal::names() );
		$this->assert_status( 'cancelled', $id );
		$this->assertSame( 1, $this->count_events( $id, 'workflow_cancelled' ) );
	}

	public function test_an_on_cancel_that_throws_does_not_stop_the_cancel(): void {
		$id = $this->workflow( First::class )->on_cancel( Alert::class )->dispatch( [ 'alert' => 'throw' ] );

		Queuety::cancel_workflow( $id );
		$this->flush();

		$this->assert_status( 'cancelled', $id );
		$this->assertSame( [ 'Alert' ], Journal::names() );
	}

	public function test_a_step_that_ends_after_the_cancel_does_not_revive_the_workflow(): void {
		$id    = $this->workflow( Gated::class, Second::class )->dispatch();
		$flush = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		Queuety::cancel_workflow( $id );
		Gate::open();
		$flush->finish();

		$this->assert_status( 'cancelled', $id );
		$this->assertSame( [ 'Gated', 'Gated.done' ], Journal::names() );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) + $this->count_jobs( 'processing' ) );
	}

	public function test_waiting_and_paused_workflows_can_be_cancelled(): void {
		$waiting = $this->workflow( First::class )->wait_for_signal( 'go' )->dispatch();
		$this->flush();
		$paused = $this->workflow( Second::class )->dispatch();
		Queuety::pause_workflow( $paused );

		Queuety::cancel_workflow( $waiting );
		Queuety::cancel_workflow( $paused );

		$this->assertSame( 2, $this->count_workflows( 'cancelled' ) );
	}

	public function test_a_completed_or_cancelled_workflow_stays_as_it_is(): void {
		[ $cancelled, $completed ] = $this->dispatch_many( 2, $this->workflow( First::class )->on_cancel( Alert::class ) );
		Queuety::cancel_workflow( $cancelled );
		$this->flush();

		$this->assert_throws( RuntimeException::class, 'cancelled', static fn () => Queuety::cancel_workflow( $cancelled ) );
		$this->assert_throws( RuntimeException::class, 'completed', static fn () => Queuety::cancel_workflow( $completed ) );
		$this->assert_throws( RuntimeException::class, 'cancelled|failed', static fn () => Queuety::retry_workflow( $cancelled ) );
		$this->assertCount( 1, Journal::calls( 'Alert' ) );
	}

	/**
	 * @testWith ["cancel_workflow", "cancelled"]
	 *           ["pause_workflow", "paused"]
	 */
	public function test_a_handler_can_stop_a_job_that_its_worker_has_already_claimed( string $method, string $status ): void {
		$workflow = $this->workflow( Runs::class );
		$this->dispatch_many( 100, $workflow, [ 'code' => '' ] );
		$workflow->dispatch( [ 'code' => "Queuety::$method( \$GLOBALS['victim'] );" ] );
		$victim = $workflow->dispatch( [ 'code' => 'Support\Journal::record( "victim" );' ] );

		$this->standalone( '$GLOBALS["victim"] = $victim; Queuety::worker()->flush();', compact( 'victim' ) )->finish();

		$this->assertSame( [], Journal::calls( 'victim' ) );
		$this->assert_status( $status, $victim );
		$this->assertSame( 101, $this->count_workflows( 'completed' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use PHPUnit\Framework\AssertionFailedError;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Jobs\Handlers\TypedJob;

final class FakeTest extends JobsTestCase {
	public function test_it_records_every_kind_of_dispatch_and_needs_no_connection(): void {
		Queuety::reset();
		$fake = Queuety::fake();
		$job  = new TypedJob( 1 );
		Queuety::dispatch( $job )->on_queue( 'q' )->unique()->after( 5 );
		Queuety::batch( $this->tasks( 2 ) );
		Queuety::chain( $this->tasks( 1 ) )->dispatch();
		$batch = Queuety::create_batch( $this->tasks( 3 ) )->name( 'Import' )->dispatch();
		Queuety::schedule( 'h' )->every( '1 hour' );
		$this->workflow( First::class )->dispatch( [ 'a' => 1 ] );
		$this->workflow( First::class )->dispatch_many( [ [ 'a' => 2 ] ] );

		[ $pushed ] = $fake->pushed( TypedJob::class );
		$this->assertSame( [ 'q', 1, $job ], [ $pushed['queue'], $pushed['payload']['id'], $pushed['instance'] ] );
		$fake->assert_pushed_times( Task::class, 6 );
		$fake->assert_pushed( Task::class, static fn ( array $job ) => 3 === $job['payload']['n'] );
		$fake->assert_not_pushed( TaskJob::class );
		$fake->assert_batched( static fn ( array $it ) => 3 === count( $it['jobs'] ) && 'Import' === $it['options']['name'] );
		$fake->assert_workflow_dispatched( 'test', static fn ( array $it ) => [ 'a' => 2 ] === $it['payload'] );
		$this->assertSame( [ 1, 2, 3 ], [ count( $fake->batches() ), count( $fake->workflows() ), Queuety::find_batch( $batch->id )->total_jobs ] );

		$fake->reset();
		$fake->assert_nothing_pushed();
	}

	public function test_each_assertion_can_fail(): void {
		$fake = Queuety::fake();
		Queuety::dispatch( 'sent' );
		$failures = [
			'unsent'   => static fn () => $fake->assert_pushed( 'unsent' ),
			'callback' => static fn () => $fake->assert_pushed( 'sent', static fn () => false ),
			'2 times'  => static fn () => $fake->assert_pushed_times( 'sent', 2 ),
			'0 times'  => static fn () => $fake->assert_not_pushed( 'sent' ),
			'nothing'  => $fake->assert_nothing_pushed( ... ),
			'batch'    => $fake->assert_batched( ... ),
			'workflow' => static fn () => $fake->assert_workflow_dispatched( 'w' ),
		];
		foreach ( $failures as $cause => $assertion ) {
			$this->assert_throws( AssertionFailedError::class, $cause, $assertion );
		}
	}

	public function test_nothing_is_stored_until_a_reset_not_even_a_job_that_outlives_the_fake(): void {
		Queuety::fake();
		Queuety::dispatch( 'faked' );
		$held = Queuety::dispatch( 'held' );
		Queuety::reset();
		Queuety::init( $this->connection() );
		unset( $held );
		Queuety::dispatch( 'real' );

		$this->assertSame( [ 'real' ], $this->db->column( 'SELECT handler FROM {jobs}' ) );
	}

	public function test_no_call_reaches_the_database_and_signals_and_cancels_are_recorded(): void {
		$real = $this->workflow()->wait_for_approval()->dispatch();
		$job  = Queuety::dispatch( 'real' )->id();
		$fake = Queuety::fake();

		Queuety::signal( $real, 'approval', [ 'by' => 'Ann' ] );
		Queuety::reject_workflow( $real );
		Queuety::cancel_workflow( $real );
		Queuety::delete_job( $job );
		Queuety::pause( 'default' );

		$this->assertSame( [ null, [], 0, 0 ], [ Queuety::workflow_status( $real ), Queuety::list_workflows(), Queuety::stats()['pending'], $this->flush() ] );
		$fake->assert_signalled( $real, 'approval', static fn ( array $signal ) => [ 'by' => 'Ann' ] === $signal['data'] );
		$fake->assert_cancelled( $real );
		$this->assertSame( [ 'approval', 'rejected' ], array_column( $fake->signals(), 'name' ) );
		$this->assertSame( [ 'waiting_for_signal', 1 ], [ $this->status_of( $real ), $this->count_jobs( 'pending' ) ] );
		$this->assertSame( [], $this->db->rows( 'SELECT * FROM {queue_states}' ) );
	}
}

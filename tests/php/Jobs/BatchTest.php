<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\CancellingJob;
use QueuetyTests\Jobs\Handlers\OnEnd;
use QueuetyTests\Jobs\Handlers\OnFailure;
use QueuetyTests\Jobs\Handlers\OnSuccess;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class BatchTest extends JobsTestCase {
	public function test_several_workers_count_every_job_and_call_back_once(): void {
		$this->workers( 3, queues: 'import' );
		$batch = $this->batch( $this->tasks( 600 ) )->name( 'Import' )->on_queue( 'import' )->dispatch();
		$this->assertSame( [ 'Import', 600, 600, 0 ], [ $batch->name, $batch->total_jobs, $batch->pending_jobs, $batch->progress() ] );

		Journal::await( 'finally' );
		$this->assertSame( [ 'then', 'finally' ], array_slice( Journal::names(), 1200 ) );
		$this->assertSame( [ [ $batch->id, 0, 0 ] ], Journal::data( 'then' ) );
		$this->assertSame( [ 100, 600 ], [ Queuety::find_batch( $batch->id )->progress(), Queuety::stats()['completed'] ] );
	}

	public function test_progress_counts_a_job_only_when_it_has_ended(): void {
		$id = $this->batch( [ ...$this->tasks( 1, [ 'throw' => 'Later.' ] ), ...$this->tasks( 3 ) ] )->dispatch()->id;
		$this->flush();

		$batch = Queuety::find_batch( $id );
		$this->assertSame( [ 75, 1, false, false ], [ $batch->progress(), $batch->pending_jobs, $batch->has_failures(), $batch->finished() ] );
		$this->assertSame( [], $this->callbacks() );
	}

	/**
	 * @testWith [false, ["catch", "finally"]]
	 *           [true, ["catch", "then", "finally"]]
	 */
	public function test_failures_call_catch_once_and_then_only_if_allowed( bool $allowed, array $callbacks ): void {
		$builder = $this->batch( [ ...$this->tasks( 2, [ 'throw' => 'No.' ], [ 'max_attempts' => 1 ] ), ...$this->tasks( 2 ) ] );
		$id      = ( $allowed ? $builder->allow_failures() : $builder )->dispatch()->id;
		$this->flush();

		$batch = Queuety::find_batch( $id );
		$this->assertSame( $callbacks, $this->callbacks() );
		$this->assertSame( [ 2, 0, true, true ], [ $batch->failed_jobs, $batch->pending_jobs, $batch->has_failures(), $batch->finished() ] );
		$this->assertEqualsCanonicalizing( array_column( Queuety::buried(), 'id' ), $batch->failed_job_ids );
	}

	public function test_a_job_retried_in_time_no_longer_counts_as_failed(): void {
		$jobs = [ ...$this->tasks( 1, [ 'throw' => 'No.' ], [ 'max_attempts' => 1 ] ), ...$this->tasks( 1, [], [ 'queue' => 'later' ] ) ];
		$id   = $this->batch( $jobs )->dispatch()->id;
		$this->flush();
		Gate::open( 'mended' );
		Queuety::retry_buried();

		$this->flush( 'default,later' );
		$this->assertSame( [ [ 'catch', 'then', 'finally' ], [] ], [ $this->callbacks(), Queuety::find_batch( $id )->failed_job_ids ] );
	}

	public function test_cancelling_lets_the_running_job_end_and_no_other_start(): void {
		$id     = $this->batch( $this->tasks( 20, [ 'gate' => 'main' ] ) )->dispatch()->id;
		$worker = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'run' );

		Queuety::batch_manager()->cancel( $id );
		$this->assertSame( [ [ true, true ] ], Journal::data( 'finally' ) );
		Queuety::batch_manager()->cancel( $id );
		Gate::open();
		$worker->finish();
		Queuety::retry_buried();
		$this->flush();
		$this->assertSame( [ [ 1 ], [ 'finally' ], 0 ], [ $this->runs(), $this->callbacks(), Queuety::stats()['pending'] ] );
	}

	public function test_a_cancel_from_one_of_its_fast_jobs_stops_those_claimed_with_it(): void {
		$this->batch( array_map( static fn ( int $n ) => new CancellingJob( $n, 150 ), range( 1, 400 ) ) )->dispatch();
		$this->flush();
		$this->assertSame( 150, count( $this->runs() ) );
	}

	public function test_an_empty_batch_finishes_at_once(): void {
		$batch = $this->batch( [] )->dispatch();
		$this->flush();
		$this->assertSame( [ true, 100, [ 'then', 'finally' ] ], [ $batch->finished(), $batch->progress(), $this->callbacks() ] );
	}

	public function test_a_broken_callback_does_not_keep_finally_from_running(): void {
		$this->batch( $this->tasks( 1 ) )->then( 'No\Such\Callback' )->dispatch();
		$this->standalone( 'Queuety::worker()->flush();' )->finish();
		$this->assertSame( [ 'finally' ], $this->callbacks() );
	}

	public function test_prune_deletes_only_batches_that_finished_long_ago(): void {
		[ $old, $recent, $open ] = array_map( static fn ( array $jobs ) => Queuety::create_batch( $jobs )->dispatch()->id, [ [], [], $this->tasks( 1 ) ] );
		$this->db->run( "UPDATE {batches} SET created_at = created_at - INTERVAL 40 DAY, finished_at = finished_at - INTERVAL IF( id = $old, 31, 29 ) DAY" );

		$this->assertSame( 1, Queuety::batch_manager()->prune( 30 ) );
		$this->assertSame( [ null, $recent, $open ], array_map( static fn ( int $id ) => Queuety::find_batch( $id )?->id, [ $old, $recent, $open ] ) );
	}

	private function batch( array $jobs ): object {
		return Queuety::create_batch( $jobs )->then( OnSuccess::class )->catch( OnFailure::class )->finally( OnEnd::class );
	}

	private function callbacks(): array {
		return array_values( array_diff( Journal::names(), [ 'run', 'done' ] ) );
	}
}

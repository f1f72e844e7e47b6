<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\JobStatus;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Configured;
use QueuetyTests\Jobs\Handlers\HeavyJob;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use RuntimeException;

final class RetryTest extends JobsTestCase {
	public static function backoffs(): array {
		return [
			'the default'      => [ Task::class, [], [ 60, 120, 240 ] ],
			'a list in config' => [ Configured::class, [ 'backoff' => [ 60, 150 ] ], [ 60, 150, 150 ] ],
			'fixed'            => [ Configured::class, [ 'backoff' => 'fixed' ], [ 60, 60, 60 ] ],
			'a property'       => [ HeavyJob::class, [], [ 100, 200, 200 ] ],
		];
	}

	/** @dataProvider backoffs */
	public function test_a_failed_job_waits_for_its_backoff( string $handler, array $config, array $waits ): void {
		Configured::set( $config );
		$task = [ 'throw' => 'No.' ];
		$id   = Queuety::dispatch( HeavyJob::class === $handler ? new HeavyJob( $task ) : $handler, $task )->max_attempts( 4 )->id();

		foreach ( $waits as $before => $seconds ) {
			$this->flush();
			$this->assert_job( JobStatus::Pending, $before + 1, $id );
			// A named backoff, which here starts at a minute, is lengthened by up to a fifth.
			$spread = 60 === $waits[0] ? $seconds / 5 : 0;
			$this->assertEqualsWithDelta( time() + $seconds + $spread / 2, Queuety::find_job( $id )->available_at->getTimestamp(), 2 + $spread / 2 );
			Queuety::retry( $id );
		}
		$this->flush();
		$this->assert_job( JobStatus::Buried, 4, $id );
	}

	public function test_buried_jobs_are_listed_and_retried_with_all_their_attempts(): void {
		$ids   = Queuety::batch( $this->tasks( 3, [ 'throw' => 'No.' ], [ 'max_attempts' => 1 ] ) );
		$other = Queuety::dispatch( 'nobody' )->on_queue( 'other' )->max_attempts( 1 )->id();
		$this->flush( 'default,other' );

		$this->assertSame( [ $other, ...array_reverse( $ids ) ], array_column( Queuety::buried(), 'id' ) );
		$this->assertStringContainsString( 'nobody', Queuety::buried( 'other' )[0]->error_message );
		$this->assertSame( [ 'No.', 'No.', 'No.' ], array_column( Queuety::buried( 'default' ), 'error_message' ) );

		Gate::open( 'mended' );
		Queuety::retry( $ids[0] );
		$this->assert_job( JobStatus::Pending, 0, $ids[0] );
		$this->assertSame( 3, Queuety::retry_buried() );
		$this->flush();
		$this->assertSame( [ 'pending' => 1, 'processing' => 0, 'completed' => 3, 'failed' => 0, 'buried' => 0 ], Queuety::stats() );
		$this->assertSame( 0, Queuety::stats( 'default' )['pending'] );
	}

	public function test_a_running_job_cannot_be_retried_and_if_buried_its_result_is_refused(): void {
		$id     = Queuety::dispatch( Task::class, [ 'gate' => 'main' ] )->id();
		$worker = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'run' );

		$this->assert_throws( RuntimeException::class, 'while a worker runs it', static fn () => Queuety::retry( $id ) );
		Queuety::bury_job( $id );
		Gate::open();
		$worker->finish();
		$this->assertSame( JobStatus::Buried, Queuety::find_job( $id )->status );
	}

	public function test_jobs_that_fail_together_come_back_spread_over_a_fifth_of_their_backoff(): void {
		Queuety::batch( $this->tasks( 100, [ 'throw' => 'Down.' ] ) );

		$this->flush();

		$waits = $this->db->column( 'SELECT TIMESTAMPDIFF( MICROSECOND, l.created_at, available_at ) FROM {jobs} j JOIN {logs} l ON l.job_id = j.id' );
		$this->assertEqualsWithDelta( [ 61.5e6, 70.5e6 ], [ min( $waits ), max( $waits ) ], 1.5e6 );
	}

	public function test_burying_or_deleting_a_job_that_never_ran_invents_no_attempt(): void {
		[ $buried, $deleted ] = Queuety::batch( $this->tasks( 2 ) );

		Queuety::bury_job( $buried, 'spam' );
		Queuety::delete_job( $deleted );

		$log = Queuety::logger()->for_job( $buried );
		$this->assertSame( [ [ 'buried' ], null, 'spam' ], [ array_column( $log, 'event' ), $log[0]['attempt'], Queuety::find_job( $buried )->error_message ] );
		$this->assertSame( [ [], [] ], [ Queuety::logger()->for_job( $deleted ), Queuety::metrics()->handler_stats() ] );
		$this->assertSame( [ 'job.buried' ], $this->db->column( 'SELECT topic FROM {pending_actions}' ) );
	}
}

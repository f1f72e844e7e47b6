<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\JobStatus;
use Queuety\Exceptions\RateLimitExceededException;
use Queuety\Middleware\RateLimited;
use Queuety\Middleware\ThrottlesExceptions;
use Queuety\Middleware\Timeout;
use Queuety\Middleware\UniqueJob;
use Queuety\Middleware\WithoutOverlapping;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Layer;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Support\Journal;

final class MiddlewareTest extends JobsTestCase {
	public function test_the_first_layer_is_the_outermost(): void {
		TaskJob::dispatch( [], [ [ Layer::class, 'a' ], [ Layer::class, 'b' ] ] );
		$this->flush();
		$this->assertSame( [ 'a>', 'b>', 'run', 'done', '<b', '<a' ], Journal::names() );
	}

	public function test_a_layer_that_skips_the_job_or_swallows_its_exception_completes_it(): void {
		$skipped   = TaskJob::dispatch( [ 'n' => 1 ], [ [ Layer::class, 'a', 'skip' ] ] )->id();
		$swallowed = TaskJob::dispatch( [ 'n' => 2, 'throw' => 'No.' ], [ [ Layer::class, 'a', 'swallow' ] ] )->id();
		$thrown    = TaskJob::dispatch( [ 'n' => 3, 'throw' => 'No.' ], [ [ Layer::class, 'a' ] ] )->id();

		$this->flush();
		$this->assertSame( [ 2, 3 ], $this->runs() );
		$this->assert_job( JobStatus::Completed, 1, $skipped );
		$this->assert_job( JobStatus::Completed, 1, $swallowed );
		$this->assert_job( JobStatus::Pending, 1, $thrown );
	}

	public function test_timeout_stops_a_busy_loop_and_a_sleep_as_failed_attempts(): void {
		$this->workers( 2 );
		TaskJob::dispatch( [ 'spin' => true ], [ [ Timeout::class, 1 ] ] )->max_attempts( 1 );
		TaskJob::dispatch( [ 'ms' => 60000 ], [ [ Timeout::class, 1 ] ] )->max_attempts( 1 );

		$this->await_jobs( 2, 'buried' );
		$this->assertSame( [ 'run', 'run' ], Journal::names() );
		$this->assertLessThan( 1.5 + self::SLACK, microtime( true ) - Journal::await( 'run', 2 )->at );
	}

	public static function locks(): array {
		return [
			'UniqueJob'          => [ [ UniqueJob::class ], [ UniqueJob::class, 'other' ] ],
			'WithoutOverlapping' => [ [ WithoutOverlapping::class, 'key' ], [ WithoutOverlapping::class, 'other' ] ],
		];
	}

	/** @dataProvider locks */
	public function test_a_lock_skips_twins_holds_back_others_and_is_freed_when_its_holder_is_killed( array $lock, array $other ): void {
		$this->work( '--workers=2' );
		TaskJob::dispatch( [ 'n' => 1, 'gate' => 'never' ], [ $lock ] )->max_attempts( 1 );
		$holder = Journal::await( 'run' )->pid;
		$twin = TaskJob::dispatch( [ 'gate' => 'never', 'n' => 1 ], [ $lock ] )->id();
		TaskJob::dispatch( [ 'n' => 2 ], [ $lock ] );
		TaskJob::dispatch( [ 'n' => 3 ], [ $other ] );
		$this->await_jobs( 2 );
		$this->assertSame( [ 1, 3 ], $this->runs() );
		$this->assertStringContainsString( 'skipped', Queuety::logger()->for_job( $twin )[1]['context'] );

		posix_kill( $holder, SIGKILL );
		$this->await_jobs( 1, 'buried' );
		$this->await_jobs( 3 );
		$this->assertSame( [ 1, 3, 2 ], $this->runs() );
	}

	/** @dataProvider locks */
	public function test_one_worker_never_skips_a_job_for_a_lock_that_it_is_done_with( array $lock ): void {
		Queuety::batch( array_map( static fn ( int $n ) => new TaskJob( [ 'n' => $n, 'throw' => $n % 7 ? null : 'No.' ], [ $lock ] ), range( 1, 60 ) ) );
		$this->flush();
		$this->assertSame( range( 1, 60 ), $this->runs() );
	}

	public function test_racing_workers_never_share_a_lock(): void {
		$this->workers( 3 );
		Queuety::batch( array_fill( 0, 150, new TaskJob( [ 'ms' => 3 ], [ [ WithoutOverlapping::class, 'key' ] ] ) ) );
		$this->await_jobs( 150 );
		$this->assertSame( 1, $this->most_at_once() );
	}

	public function test_an_overlap_lock_runs_out(): void {
		$lock = [ WithoutOverlapping::class, 'key', 1 ];
		$this->workers( 2 );
		TaskJob::dispatch( [ 'n' => 1, 'gate' => 'never' ], [ $lock ] );
		Journal::await( 'run' );
		TaskJob::dispatch( [ 'n' => 2 ], [ $lock ] )->delay( 2 );

		$this->await_jobs( 1 );
		$this->assertSame( [ 1, 2 ], $this->runs() );
	}

	public function test_a_job_that_a_rate_limit_parks_gives_up_its_lock(): void {
		$lock = [ WithoutOverlapping::class, 'key' ];
		TaskJob::dispatch( [ 'n' => 1 ], [ $lock, [ RateLimited::class, 1, 3600 ] ] );
		$parked = TaskJob::dispatch( [ 'n' => 2 ], [ $lock, [ RateLimited::class, 1, 3600 ] ] )->id();
		TaskJob::dispatch( [ 'n' => 3 ], [ $lock ] );

		$this->flush();
		$this->assertSame( [ 1, 3 ], $this->runs() );
		$this->assert_job( JobStatus::Pending, 0, $parked );
	}

	public function test_after_too_many_exceptions_jobs_wait_with_their_attempts(): void {
		$ids = Queuety::batch( array_fill( 0, 5, new TaskJob( [ 'throw' => 'Down.' ], [ [ ThrottlesExceptions::class, 2, 10 ] ] ) ) );
		$this->flush();
		$this->assertSame( [ 1, 1, 0, 0, 0 ], array_map( static fn ( int $id ) => Queuety::find_job( $id )->attempts, $ids ) );
		$this->assertSame( 5, Queuety::stats()['pending'] );
	}

	public function test_rate_limited_throws_where_there_is_no_job_to_park(): void {
		$call = static fn () => ( new RateLimited( max: 1, window: 60 ) )->handle( new TaskJob(), static fn ( TaskJob $job ) => $job->handle() );
		$call();
		$this->assert_throws( RateLimitExceededException::class, 'rate limit', $call );
		$this->assertSame( [ 'run', 'done' ], Journal::names() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Closure;
use Queuety\Enums\Priority;
use Queuety\Middleware\RateLimited;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Configured;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Wait;

final class RateLimitTest extends JobsTestCase {
	public static function sources(): array {
		$register = 'Queuety::rate_limiter()->register( \\' . Task::class . '::class, 4, 1 );';
		return [
			'at dispatch'        => [ static fn () => Queuety::dispatch( Task::class )->rate_limit( 4, 1 ), '' ],
			'in config'          => [ static fn () => Queuety::dispatch( Configured::class ), '' ],
			'in middleware'      => [ static fn () => TaskJob::dispatch( [], [ [ RateLimited::class, 4, 1 ] ] ), '' ],
			'in the worker only' => [ static fn () => Queuety::dispatch( Task::class ), $register ],
		];
	}

	/** @dataProvider sources */
	public function test_a_limit_holds_across_workers_and_spends_no_attempt( Closure $dispatch, string $in_worker ): void {
		Configured::set( [ 'rate_limit' => [ 4, 1 ] ] );
		$this->workers( 3, $in_worker );
		for ( $n = 0; $n < 10; $n++ ) {
			$dispatch()->max_attempts( 1 );
		}

		$this->await_jobs( 10 );
		$starts = array_column( Journal::calls( 'run' ), 'at' );
		sort( $starts );
		foreach ( array_slice( $starts, 4 ) as $i => $start ) {
			// A handler records its start a moment after it was let through.
			$this->assertGreaterThan( 0.85, $start - $starts[ $i ] );
		}
		$this->assertLessThan( 2.5 + self::SLACK, $starts[9] - $starts[0] );
		$this->assertSame( [ 1 ], $this->db->column( 'SELECT DISTINCT attempts FROM {jobs}' ) );
	}

	public function test_a_large_limit_is_exact_and_is_not_counted_place_by_place(): void {
		Configured::set( [ 'rate_limit' => [ 600, 86400 ] ] );
		Queuety::batch( $this->tasks( 700, [], [ 'handler' => Configured::class ] ) );

		$read = $this->count_during( [ 'Handler_read_next' ], $this->flush( ... ) );

		$this->assertSame( range( 1, 600 ), $this->runs() );
		$this->assertLessThan( 600 * 50, $read );
	}

	public function test_limited_and_blocked_jobs_hold_up_nothing_and_are_not_read_again(): void {
		Configured::set( [ 'rate_limit' => [ 1, 3600 ] ] );
		Queuety::batch( $this->tasks( 2000, [], [ 'handler' => Configured::class, 'priority' => Priority::Urgent ] ) );
		Queuety::chain( $this->tasks( 2000, [], [ 'delay' => 3600 ] ) )->dispatch();
		Queuety::dispatch( Task::class, [ 'n' => 'free' ] );
		$this->workers( 1 );
		$this->await_jobs( 2 );

		$reads = $this->count_during( [ 'Handler_read_next', 'Handler_read_rnd_next', 'Handler_read_key' ], fn () => $this->let_workers_run( 1 ) );
		$this->assertSame( [ 1, 'free' ], $this->runs() );
		$this->assertLessThan( 2000, $reads );
		$this->assertSame( [ 0 ], $this->db->column( "SELECT DISTINCT attempts FROM {jobs} WHERE status = 'pending'" ) );
	}

	public function test_a_later_flush_runs_what_the_limit_held_back(): void {
		Queuety::rate_limiter()->register( Task::class, 2, 1 );
		Queuety::batch( $this->tasks( 3 ) );
		$this->assertTrue( Queuety::rate_limiter()->is_allowed( Task::class ) );

		$this->assertSame( [ 2, false ], [ $this->flush(), Queuety::rate_limiter()->is_allowed( Task::class ) ] );
		Wait::until( static fn () => Queuety::rate_limiter()->is_allowed( Task::class ), 'the window to pass' );
		Wait::until( fn () => $this->flush(), 'a flush to run the third', 2, 0.1 );
		$this->assertSame( [ 1, 2, 3 ], $this->runs() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\JobStatus;
use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\FragileJob;
use QueuetyTests\Jobs\Handlers\OnBrokenChain;
use QueuetyTests\Jobs\Handlers\RenamingJob;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Jobs\Handlers\TypedJob;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class ChainTest extends JobsTestCase {
	public function test_a_link_costs_one_commit(): void {
		Queuety::chain( $this->tasks( 100 ) )->dispatch();

		$this->assertLessThan( 120, $this->count_during( [ 'Com_commit' ], $this->flush( ... ) ) );
		$this->assertSame( range( 1, 100 ), $this->runs() );
	}

	public function test_links_run_one_at_a_time_in_order_on_several_workers(): void {
		$this->workers( 3, queues: 'line' );
		$first = Queuety::chain( $this->tasks( 12, [ 'ms' => 5 ] ) )->on_queue( 'line' )->dispatch();

		$this->await_jobs( 12 );
		$this->assertSame( [ range( 1, 12 ), 1, 1 ], [ $this->runs(), $this->most_at_once(), Queuety::find_job( $first )->payload['n'] ] );
	}

	public function test_with_chain_runs_its_own_class_first(): void {
		RenamingJob::with_chain( [ new TypedJob( 1 ) ] )->dispatch();
		$this->flush();
		$this->assertSame( [ 'kept', 'typed' ], Journal::names() );
	}

	public function test_a_buried_link_calls_catch_and_holds_the_rest_until_it_is_retried(): void {
		$id = Queuety::chain( [ new FragileJob( [ 'n' => 1, 'throw' => 'No.' ] ), new TaskJob( [ 'n' => 2 ] ) ] )->catch( OnBrokenChain::class )->dispatch();

		$this->flush();
		$this->assertSame( [ 'run', 'run', 'failed', 'chain' ], Journal::names() );
		$this->assertSame( [ [ $id, JobStatus::Buried, 'No.' ] ], Journal::data( 'chain' ) );

		Gate::open( 'mended' );
		Queuety::retry( $id );
		$this->flush();
		$this->assertSame( [ 1, 1, 1, 2 ], $this->runs() );
	}

	public function test_a_blocked_job_holds_up_nothing_and_a_retry_does_not_free_it(): void {
		$first   = Queuety::dispatch( Task::class, [ 'n' => 1 ] )->on_queue( 'other' )->id();
		$blocked = Queuety::dispatch( Task::class, [ 'n' => 2 ] )->with_priority( Priority::Urgent )->after( $first )->id();
		Queuety::dispatch( Task::class, [ 'n' => 3 ] )->after( $first )->delay( 60 );
		Queuety::dispatch( Task::class, [ 'n' => 4 ] );
		Queuety::retry( $blocked );

		$this->flush();
		$this->assert_job( JobStatus::Pending, 0, $blocked );
		$this->flush( 'other,default' );
		Queuety::dispatch( Task::class, [ 'n' => 5 ] )->after( $first );
		$this->flush();
		$this->assertSame( [ 4, 1, 2, 5 ], $this->runs() );
	}

	public function test_a_job_that_completes_as_its_follower_is_stored_still_frees_it(): void {
		$this->workers( 2 );
		for ( $n = 0; $n < 200; $n++ ) {
			$first = Queuety::dispatch( Task::class )->id();
			usleep( 20 * $n );
			Queuety::dispatch( Task::class )->after( $first );
		}
		$this->await_jobs( 400 );
	}

	public function test_deleting_a_job_buries_its_follower(): void {
		$first    = Queuety::dispatch( Task::class )->id();
		$follower = Queuety::dispatch( Task::class )->after( $first )->id();
		Queuety::delete_job( $first );

		$this->assertSame( [ $follower ], array_column( Queuety::buried(), 'id' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use QueuetyTests\Handlers\Gated;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Pid;
use QueuetyTests\Support\TestCase;

/** Pools that a script starts, which fork. */
final class PoolTest extends TestCase {
	public function test_a_pool_runs_its_queue_in_children_and_replaces_one_that_dies(): void {
		$this->dispatch_many( 2, $this->workflow( Gated::class )->on_queue( 'mail' ) );
		$pool   = $this->standalone( 'Queuety::workflow_status( 1 ); Queuety::run_worker_pool( workers: 2, queue: "mail" );' );
		$victim = Journal::await( 'Gated', 2 )->pid;
		$this->assertEqualsCanonicalizing( Pid::descendants( $pool->pid ), array_column( Journal::calls(), 'pid' ) );

		posix_kill( $victim, SIGKILL );
		Journal::await( 'Gated', 3, 5 );
		Gate::open();

		$this->await_completed( 2 );
		$this->assertSame( 0, $pool->signal( SIGTERM )->exit_code() );
	}

	public function test_an_auto_scaling_pool_grows_with_the_backlog(): void {
		$this->dispatch_many( 20, $this->workflow( Gated::class ) );
		$this->standalone( 'define( "QUEUETY_WORKER_POOL_SCALE_INTERVAL", 1 ); Queuety::run_auto_scaling_worker_pool( min_workers: 1, max_workers: 3 );' );

		Journal::await( 'Gated', 3 );
		Gate::open();

		$this->await_completed( 20 );
		$this->assertCount( 3, array_unique( array_column( Journal::calls(), 'pid' ) ) );
	}

	public function test_bad_pool_sizes_are_refused(): void {
		foreach ( [ 'run_worker_pool( 0 )', 'run_auto_scaling_worker_pool( 3, 2 )' ] as $call ) {
			$script = $this->standalone( "try { Queuety::$call; } catch ( InvalidArgumentException \$error ) { echo \$error->getMessage(); }" );
			$this->assertMatchesRegularExpression( '/worker/i', $script->finish( 5 ) );
		}
	}
}

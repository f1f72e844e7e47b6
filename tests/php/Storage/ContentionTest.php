<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\LockTrap;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\TestCase;

final class ContentionTest extends TestCase {
	/**
	 * @testWith ["deadlock"]
	 *           ["time_out"]
	 */
	public function test_a_worker_retries_the_write_and_not_the_handler( string $conflict ): void {
		$this->set_global( 'innodb_lock_wait_timeout', 1 );
		$id    = $this->workflow( Gated::class, Second::class )->max_attempts( 1 )->dispatch();
		$flush = $this->site->start( 'queuety', 'flush' );
		Journal::await( 'Gated' );

		$trap = new LockTrap( $this->db );
		Gate::open();
		$trap->$conflict();

		$this->assertStringContainsString( 'Jobs run: 2.', $flush->finish() );
		$this->assertSame( [ 'Gated', 'Gated.done', 'Second' ], Journal::names() );
		$this->assert_completed_cleanly( $id, 2 );
	}

	/**
	 * @testWith ["deadlock"]
	 *           ["time_out"]
	 */
	public function test_a_conflict_never_reaches_a_caller( string $conflict ): void {
		$this->set_global( 'innodb_lock_wait_timeout', 1 );
		$id   = $this->workflow()->wait_for_signal( 'go' )->then( First::class )->dispatch();
		$trap = new LockTrap( $this->db );

		$caller = $this->standalone( 'Queuety::signal( $id, "go" );', compact( 'id' ) );
		$trap->$conflict();

		$caller->finish();
		$this->assertSame( 1, $this->flush() );
		$this->assert_status( 'completed', $id );
	}

	public function test_no_transaction_stays_open_while_a_handler_runs(): void {
		$this->work();
		$id = $this->workflow( First::class, Gated::class )->dispatch();
		Journal::await( 'Gated' );

		$this->db->run( 'SET lock_wait_timeout = 2, innodb_lock_wait_timeout = 2', 'LOCK TABLES {workflows} WRITE, {jobs} WRITE, {logs} WRITE' );

		$this->assertSame( [ 'completed', 'processing' ], array_column( $this->jobs_of( $id ), 'status' ) );
		$this->db->run( 'UNLOCK TABLES' );
	}

	public function test_competing_processes_run_each_step_once(): void {
		$ids = $this->dispatch_many( 300, $this->workflow( ...array_fill( 0, 5, Counts::class ) ) );

		$flushes = array_map( fn () => $this->standalone( 'echo Queuety::worker()->flush();' ), range( 1, 4 ) );

		$this->assertSame( 1500, array_sum( array_map( static fn ( Process $flush ) => (int) $flush->finish(), $flushes ) ) );
		$this->assertCount( 1500, Journal::calls() );
		$this->assertSame( array_fill( 0, 300, 5 ), array_map( fn ( int $id ) => $this->state_of( $id )['count'], $ids ) );
	}
}

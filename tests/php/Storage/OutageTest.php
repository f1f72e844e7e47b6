<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class OutageTest extends TestCase {
	/**
	 * @testWith ["stop"]
	 *           ["kill"]
	 */
	public function test_a_worker_outlives_a_restart_and_commits_the_step_that_ended_during_it( string $how ): void {
		[ $worker ] = $this->await_workers( $this->work() );
		$id         = $this->workflow( Gated::class, Second::class )->max_attempts( 1 )->dispatch();
		Journal::await( 'Gated' );

		$this->stop_server( $how );
		Gate::open();
		Journal::await( 'Gated.done' );
		$this->start_server();

		$this->assert_carries_on( $id, $worker );
		$this->assertNotNull( Queuety::workflow_status( $id ), 'The caller reconnects too.' );
	}

	public function test_an_outage_longer_than_the_lease_costs_no_worker_its_job(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 2 ] );
		$this->work();
		$this->work();
		$id = $this->workflow( Gated::class, Second::class )->max_attempts( 1 )->dispatch();
		Journal::await( 'Gated' );

		$this->stop_server( 'kill' );
		$lapsed = microtime( true ) + 2.5;
		Wait::until( static fn () => microtime( true ) > $lapsed, 'every lease to lapse' );
		$this->start_server();
		$this->let_workers_run( 2 );
		Gate::open();

		$this->await_status( $id, 'completed' );
		$this->assertSame( [ 'Gated', 'Gated.done', 'Second' ], Journal::names() );
	}

	public function test_a_worker_outlives_killed_connections(): void {
		[ $worker ] = $this->await_workers( $this->work() );
		$this->kill_connections();
		$id = $this->workflow( Gated::class, Second::class )->max_attempts( 1 )->dispatch();
		Journal::await( 'Gated' );

		$this->kill_connections();
		Gate::open();

		$this->assert_carries_on( $id, $worker );
	}

	public function test_connections_killed_during_a_backlog_lose_and_repeat_no_result(): void {
		$ids = $this->dispatch_many( 200, $this->workflow( ...array_fill( 0, 10, Counts::class ) )->max_attempts( 1 ) );
		$this->work();

		foreach ( range( 100, 1900, 200 ) as $calls ) {
			Journal::await( 'Counts', $calls );
			$this->kill_connections();
		}

		$this->await_completed( 200 );
		$this->assertSame( array_fill( 0, 200, 10 ), array_map( fn ( int $id ) => $this->state_of( $id )['count'], $ids ) );
		$this->assertCount( 2000, Journal::calls() );
	}

	public function test_workers_and_callers_outlive_wait_timeout(): void {
		$this->set_global( 'wait_timeout', 1 );
		Queuety::init( $this->connection() );
		[ $worker ] = $this->await_workers( $this->work() );
		$slow       = $this->workflow( Sleeps::class )->dispatch( [ 'seconds' => 2.5 ] );
		$this->await_status( $slow, 'completed' );

		$id = $this->workflow( Runs::class )->dispatch( [ 'code' => 'return [ "home" => get_option( "home" ) ];' ] );

		$this->await_status( $id, 'completed' );
		$this->assertSame( 'http://localhost', $this->state_of( $id )['home'] );
		$this->assertSame( [ $worker, $worker ], array_column( Journal::calls(), 'pid' ) );
	}

	public function test_a_worker_outlives_a_primary_that_turns_read_only(): void {
		[ $worker ] = $this->await_workers( $this->work() );
		$id         = $this->workflow( Gated::class, Second::class )->max_attempts( 1 )->dispatch();
		Journal::await( 'Gated' );

		$this->set_global( 'read_only', 1 );
		$opened = $this->connections_opened();
		Gate::open();
		// After a failover the name points at another server, so a worker must connect anew.
		Wait::until( fn () => $this->connections_opened() >= $opened + 2, 'the worker to reconnect twice' );
		$this->assert_throws( RuntimeException::class, 'read.only', fn () => $this->workflow( First::class )->dispatch() );
		$this->set_global( 'read_only', 0 );

		$this->assert_carries_on( $id, $worker );
	}

	public function test_a_worker_backs_off_while_it_cannot_connect(): void {
		$this->create_user( 'locked_out' );
		$this->site->define( [ 'DB_USER' => 'locked_out' ] );
		$this->work();
		$this->db->run( 'ALTER USER locked_out ACCOUNT LOCK' );
		$opened = $this->connections_opened();

		foreach ( $this->db->column( "SELECT id FROM information_schema.processlist WHERE user = 'locked_out'" ) as $connection ) {
			$this->db->run( "KILL $connection" );
		}
		$until = microtime( true ) + 2;
		Wait::until( fn () => microtime( true ) > $until && $this->connections_opened() > $opened, 'two seconds of tries' );

		$this->assertLessThan( 60, $this->connections_opened() - $opened );
		$this->db->run( 'ALTER USER locked_out ACCOUNT UNLOCK' );
		$this->await_status( $this->workflow( First::class )->dispatch(), 'completed' );
	}

	private function connections_opened(): int {
		return (int) $this->db->rows( "SHOW GLOBAL STATUS LIKE 'Connections'" )[0]['Value'];
	}

	/** The same process ran each step once. */
	private function assert_carries_on( int $id, int $worker ): void {
		$this->await_status( $id, 'completed', 30 );
		$this->assert_completed_cleanly( $id, 2 );
		$this->assertSame( [ 'Gated', 'Gated.done', 'Second' ], Journal::names() );
		$this->assertSame( $worker, Journal::await( 'Second' )->pid );
	}
}

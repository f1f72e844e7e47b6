<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

use mysqli_sql_exception;
use Queuety\Internal\Runtime;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Wait;

/** How a migration runs on a live site. */
final class UpgradeTest extends FormatOneTestCase {
	private const ROWS = 5000;

	/** What a worker of version 0.1.0 sends to register itself. */
	private const OLD_WORKER = "INSERT INTO {workers} ( token, host, pid, queues, started_at, expires_at )
		VALUES ( 7, 'web1', 7, '[]', UTC_TIMESTAMP(), UTC_TIMESTAMP() + INTERVAL 1 HOUR )";

	protected function setUp(): void {
		parent::setUp();
		FormatOne::create_tables( $this->db );
	}

	public function test_several_processes_may_start_it_at_once(): void {
		$this->store_keyed_workflows();
		$code = 'Support\Journal::record( "ready" ); Support\Gate::pass(); Queuety::dispatch( "x" )->id(); \Queuety\Internal\Runtime::migrate();';
		$all  = array_map( fn () => $this->standalone( $code ), range( 1, 6 ) );
		Journal::await( 'ready', 6 );

		Gate::open();

		array_map( static fn ( $process ) => $process->finish(), $all );
		$this->assertSame( 6, $this->count_jobs( 'pending' ) );
		$this->assert_migrated();
	}

	public function test_a_web_request_dispatches_and_leaves_the_long_steps(): void {
		$this->store_keyed_workflows();
		$dispatch = '$flow = Queuety::workflow( "order" )->then( Handlers\First::class );
			return array_map( fn ( $key ) => $flow->idempotency_key( $key )->dispatch(), $keys );';

		$ids = $this->fpm->evaluate( $dispatch, [ 'keys' => [ 'Order:4321', 'order:4321', 'Fresh', 'Fresh' ] ] );

		$this->assertSame( [ 4321, self::ROWS + 1, self::ROWS + 2, self::ROWS + 2 ], $ids );
		$this->assertSame( [ 0, 0, 0, 0, 0 ], $this->cursors() );
		$old_hash = "SELECT owner_id FROM {workflow_dispatch_keys} WHERE key_hash = UNHEX( SHA2( 'workflow:fresh', 256 ) )";
		$this->assertSame( self::ROWS + 2, $this->db->value( $old_hash ), 'An old process would start it a second time.' );
		$doctor = $this->site->start( 'queuety', 'doctor' );
		$doctor->exit_code();
		$this->assertMatchesRegularExpression( '/^WARNING.*being migrated/m', $doctor->stdout() );

		$this->work();

		$this->await_status( self::ROWS + 2, 'completed' );
		$this->assertSame( $ids, $this->fpm->evaluate( $dispatch, [ 'keys' => [ 'Order:4321', 'order:4321', 'Fresh', 'Fresh' ] ] ) );
		$this->assert_migrated( 2 );
	}

	public function test_it_shows_progress_and_goes_on_after_a_kill(): void {
		$this->store_keyed_workflows();
		$obstacle = $this->hold_key( 3500 );
		$command  = $this->site->start( 'queuety', 'migrate' );
		Wait::until( fn () => [ 3000, 0, 0 ] === $this->cursors(), 'three pieces' );
		Wait::until( static fn () => str_contains( $command->stderr(), 'Migrating the tables' ), 'progress' );
		$this->assertSame( self::ROWS + 1, $this->workflow( First::class )->dispatch() );

		$command->kill();
		$obstacle->close();

		$this->assertSame( [ 3000, 0, 0 ], $this->cursors() );
		$this->assertStringContainsString( 'Migrated the tables', $this->site->wp( 'queuety', 'migrate' ) );
		$this->assert_migrated();
	}

	public function test_it_goes_on_after_a_kill_between_its_first_statements(): void {
		$this->db->run( "ALTER TABLE {workers} ADD lease_ends_at DATETIME(6) NOT NULL DEFAULT '9999-01-01', MODIFY expires_at DATETIME(6)" );

		$this->migrate();

		$this->assertSame( $this->layout_of_a_fresh_install(), Layout::of( $this->db ) );
	}

	public function test_an_old_worker_finishes_its_job_before_any_new_job_starts(): void {
		$this->db->run( self::OLD_WORKER );
		$id     = $this->workflow( First::class )->dispatch();
		$worker = $this->site->start( 'queuety', 'work' );

		Wait::until( static fn () => str_contains( $worker->stderr(), 'waiting for the old workers' ), 'the new worker to wait' );
		$this->assertSame( [], Journal::calls() );
		$this->assertSame( 0, Queuety::recover_stale_jobs() );
		$this->assertEqualsWithDelta( time(), $this->db->value( "SELECT value FROM {meta} WHERE name = 'restart'" ) / 1e6, 60 );
		$this->db->run( 'UPDATE {workers} SET expires_at = UTC_TIMESTAMP() + INTERVAL 2 HOUR', 'DELETE FROM {workers} WHERE token = 7' );

		$this->await_status( $id, 'completed' );
	}

	public function test_old_processes_are_shut_out(): void {
		Queuety::stats();
		$this->assertSame( 2, $this->db->value( "SELECT value FROM {meta} WHERE name = 'schema'" ) );
		$this->assert_throws( mysqli_sql_exception::class, 'lease_ends_at', fn () => $this->db->run( self::OLD_WORKER ) );

		$this->migrate();

		// Each transaction of an old caller writes the first, and each old worker and supervisor polls the second.
		$this->assert_throws( mysqli_sql_exception::class, 'exist', fn () => $this->db->run( 'SELECT 1 FROM {receipts}' ) );
		$this->assert_throws( mysqli_sql_exception::class, 'expires_at', fn () => $this->db->run( 'SELECT expires_at FROM {workers}' ) );
	}

	/** Finished workflows with the keys `Order:1` and so on, hashed as format 1 did. */
	private function store_keyed_workflows(): void {
		$this->db->make_numbers( self::ROWS );
		$this->db->run(
			"INSERT INTO {workflows} ( id, name, status, current_step, total_steps, visit, definition_hash, idempotency_key, started_at, state_version, state )
				SELECT i, 'order', 'completed', 1, 1, 1, '', CONCAT( 'Order:', i ), UTC_TIMESTAMP(), 1, '{}' FROM numbers",
			"INSERT INTO {workflow_dispatch_keys} SELECT UNHEX( SHA2( CONCAT( 'workflow:order:', i ), 256 ) ), i FROM numbers"
		);
	}

	/** Locks a key's row until the connection is closed. */
	private function hold_key( int $number ): Database {
		$other = new Database( $this->db->name, $this->db->prefix );
		$other->run( 'BEGIN', "SELECT 1 FROM {workflow_dispatch_keys} WHERE key_hash = UNHEX( SHA2( 'workflow:order:$number', 256 ) ) FOR UPDATE" );
		return $other;
	}

	/** How far each step that is left has come, the furthest first. */
	private function cursors(): array {
		return $this->db->column( "SELECT value FROM {meta} WHERE name LIKE 'migration %' ORDER BY value DESC" );
	}

	private function assert_migrated( int $new_keys = 0 ): void {
		$this->assertSame( [], $this->cursors() );
		$owned = "SELECT COUNT(*) FROM {workflows} JOIN {workflow_dispatch_keys}
			ON key_hash = UNHEX( SHA2( CONCAT( 'workflow=', idempotency_key ), 256 ) ) AND owner_id = id";
		$this->assertSame( self::ROWS + $new_keys, $this->db->value( $owned ) );
		$this->assertSame( self::ROWS + $new_keys, $this->db->value( 'SELECT COUNT(*) FROM {workflow_dispatch_keys}' ) );
		$this->assertSame( $this->layout_of_a_fresh_install(), Layout::of( $this->db ) );
		$this->assertFalse( Runtime::is_migrating() );
	}
}

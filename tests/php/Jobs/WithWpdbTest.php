<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class WithWpdbTest extends JobsTestCase {
	private const DISPATCH_ALL = <<<'PHP'
		Queuety::with_wpdb( static function () use ( $task ) {
			$GLOBALS['held'] = Queuety::dispatch( $task, [ 'n' => 'é😀\\' ] );
			Queuety::dispatch( $task, [ 'n' => 2 ] )->unique()->after( Queuety::dispatch( $task, [ 'n' => 3 ] )->id() );
			Queuety::batch( [ [ 'handler' => $task, 'payload' => [ 'n' => 4 ] ] ] );
			Queuety::create_batch( [ [ 'handler' => $task, 'payload' => [ 'n' => 5 ] ] ] )->dispatch();
			Queuety::chain( [ [ 'handler' => $task, 'payload' => [ 'n' => 6 ] ] ] )->dispatch();
			Queuety::workflow( 'inside' )->then( Handlers\First::class )->idempotency_key( 'key' )->dispatch();
		} );
		PHP;

	private const JOBS = 7;

	protected function setUp(): void {
		parent::setUp();
		$this->db->run( 'CREATE TABLE {orders} ( id INT PRIMARY KEY, n INT ) ENGINE=InnoDB', 'INSERT INTO {orders} VALUES ( 1, 0 ), ( 2, 0 )' );
	}

	public function test_no_worker_sees_the_work_until_the_caller_commits(): void {
		$this->workers( 1 );
		$hostile = '$wpdb->query( "SET NAMES latin1, sql_mode = \'NO_BACKSLASH_ESCAPES\', time_zone = \'+09:00\'" );';
		$caller  = $this->begin( $hostile . self::DISPATCH_ALL . 'Support\Journal::record( "sent" ); Support\Gate::pass(); $wpdb->query( "COMMIT" );' );
		Journal::await( 'sent' );
		Queuety::dispatch( Task::class, [ 'n' => 'outside' ] );
		$this->await_jobs( 1 );
		$this->assertSame( [ [ 'outside' ], 1 ], [ $this->runs(), $this->stored_jobs() ] );

		Gate::open();
		$caller->finish();
		$this->await_jobs( 1 + self::JOBS );
		$this->assertEqualsCanonicalizing( [ 'outside', 'é😀\\', '2', '3', '4', '5', '6' ], array_map( strval( ... ), $this->runs() ) );
	}

	public function test_a_rollback_undoes_it_all_and_the_same_process_can_dispatch_it_again(): void {
		$this->begin( self::DISPATCH_ALL . '$wpdb->query( "ROLLBACK" );' . self::DISPATCH_ALL )->finish();

		$this->assertSame( [ self::JOBS, 1 ], [ $this->flush(), $this->db->value( 'SELECT COUNT(*) FROM {batches}' ) ] );
		$this->assertSame( [ 1, 1 ], [ $this->count_workflows(), $this->count_workflows( 'completed' ) ] );
	}

	public function test_first_use_creates_the_tables_without_committing_the_caller(): void {
		$this->db->run( 'DROP TABLE {meta}, {jobs}' );
		$this->begin( '$wpdb->query( "DELETE FROM $orders" );' . self::DISPATCH_ALL . '$wpdb->query( "ROLLBACK" );' )->finish();
		$this->assertSame( [ 2, 0 ], [ $this->db->value( 'SELECT COUNT(*) FROM {orders}' ), $this->stored_jobs() ] );
	}

	public function test_it_returns_the_result_and_leaves_the_session_as_it_was(): void {
		$code = <<<'PHP'
			$session = static fn () => [ $wpdb->get_row( 'SELECT @@sql_mode, @@time_zone, @@collation_connection', ARRAY_N ), $wpdb->insert_id ];
			$before  = $session();
			$id      = Queuety::with_wpdb( static fn () => Queuety::with_wpdb( static fn () => Queuety::dispatch( $task )->id() ) );
			$same    = $before === $session();
			$wpdb->query( 'COMMIT' );
			echo json_encode( [ $id, $same ] );
			PHP;
		$this->assertSame( json_decode( $this->begin( $code )->finish() ), [ $this->db->value( 'SELECT id FROM {jobs}' ), true ] );
	}

	public function test_an_exception_passes_through_and_a_held_job_stays_in_the_transaction(): void {
		$code = <<<'PHP'
			try {
				Queuety::with_wpdb( static function () use ( $task ) {
					$GLOBALS['held'] = Queuety::dispatch( $task );
					throw new DomainException( 'Mine.' );
				} );
			} catch ( DomainException $error ) {
				echo $error->getMessage();
			}
			Queuety::dispatch( 'outside' );
			$wpdb->query( 'ROLLBACK' );
			PHP;
		$this->assertSame( [ 'Mine.', [ 'outside' ] ], [ $this->begin( $code )->finish(), $this->db->column( 'SELECT handler FROM {jobs}' ) ] );
	}

	public function test_the_callers_own_savepoints_keep_working(): void {
		$code = <<<'PHP'
			Queuety::with_wpdb( static function () use ( $wpdb ) {
				Queuety::dispatch( 'kept' );
				$wpdb->query( 'SAVEPOINT mine' );
				Queuety::dispatch( 'undone' );
				$wpdb->query( 'ROLLBACK TO SAVEPOINT mine' );
			} );
			$wpdb->query( 'COMMIT' );
			PHP;
		$this->begin( $code )->finish();
		$this->assertSame( [ 'kept' ], $this->db->column( 'SELECT handler FROM {jobs}' ) );
	}

	public static function sequels(): array {
		return [
			'and nothing follows'    => [ '' ],
			'and a dispatch follows' => [ 'Queuety::dispatch( "after" );' ],
		];
	}

	/** @dataProvider sequels */
	public function test_it_throws_if_a_deadlock_ends_the_transaction( string $sequel ): void {
		$rival = new Database( $this->db->name, $this->db->prefix );
		// InnoDB rolls back the smaller transaction.
		$rows = implode( ', ', array_map( static fn ( int $id ) => "( $id, 0 )", range( 3, 1000 ) ) );
		$rival->run( 'BEGIN', "INSERT INTO {orders} VALUES $rows", 'UPDATE {orders} SET n = 1 WHERE id = 2' );
		$caller = $this->losing( '$wpdb->query( "UPDATE $orders SET n = 2 WHERE id = 1" ); Support\Journal::record( "locked" );'
			. '$wpdb->query( "UPDATE $orders SET n = 2 WHERE id = 2" );' . $sequel );
		Journal::await( 'locked' );
		$rival->run( 'UPDATE {orders} SET n = 1 WHERE id = 1', 'ROLLBACK' );

		$this->assert_lost( $caller );
	}

	/** @dataProvider sequels */
	public function test_it_throws_if_wpdb_has_reconnected( string $sequel ): void {
		$caller = $this->losing( 'Support\Journal::record( "id", $wpdb->dbh->thread_id ); Support\Gate::pass(); $wpdb->query( "DO 1" );' . $sequel );
		$this->kill_connection();
		$this->assert_lost( $caller );
	}

	/** @dataProvider sequels */
	public function test_it_throws_if_the_connection_is_dead( string $sequel ): void {
		$caller = $this->losing( 'Support\Journal::record( "id", $wpdb->dbh->thread_id ); Support\Gate::pass();' . $sequel );
		$this->kill_connection();
		$this->assert_lost( $caller );
	}

	public function test_outside_wordpress_it_is_refused(): void {
		$this->assert_throws( RuntimeException::class, 'wpdb', static fn () => Queuety::with_wpdb( static fn () => null ) );
	}

	/** Runs code in WordPress, inside a transaction on `$wpdb`. */
	public function test_a_unique_job_finds_a_twin_that_is_newer_than_the_callers_snapshot(): void {
		$caller = $this->begin(
			'$wpdb->query( "SELECT * FROM $orders" ); Support\Journal::record( "read" ); Support\Gate::pass();'
			. 'echo Queuety::with_wpdb( static fn () => Queuety::dispatch( $task )->unique()->id() ); $wpdb->query( "COMMIT" );'
		);
		Journal::await( 'read' );
		$twin = Queuety::dispatch( Task::class )->unique()->id();

		Gate::open();
		$this->assertSame( [ "$twin", 1 ], [ $caller->finish(), $this->stored_jobs() ] );
	}

	private function begin( string $code ): Process {
		$variables = [ 'task' => Task::class, 'orders' => "{$this->db->prefix}queuety_orders" ];
		$snippet   = new Snippet( 'global $wpdb; $wpdb->query( "START TRANSACTION" ); ' . $code, $variables );
		return $this->site->start( 'eval-file', $snippet->file, '--use-include' );
	}

	private function losing( string $code ): Process {
		return $this->begin(
			"try { Queuety::with_wpdb( static function () use ( \$wpdb, \$orders ) { Queuety::dispatch( 'before' ); $code } ); }"
			. 'catch ( RuntimeException $error ) { Support\Journal::record( "thrown", $error->getMessage() ); } $wpdb->query( "COMMIT" );'
		);
	}

	private function kill_connection(): void {
		$id = Journal::await( 'id' )->data;
		$this->db->run( "KILL $id" );
		Wait::until( fn () => ! $this->db->rows( "SELECT id FROM information_schema.processlist WHERE id = $id" ), 'the connection to end' );
		Gate::open();
	}

	private function assert_lost( Process $caller ): void {
		$caller->finish();
		$this->assertSame( [ 1, 0 ], [ count( Journal::calls( 'thrown' ) ), $this->stored_jobs() ], (string) $caller );
	}

	public function test_a_cancel_joins_the_transaction_and_is_cleaned_up_after_the_commit(): void {
		$id   = $this->workflow()->wait_for_signal( 'paid' )->wait_for_signal( 'sent' )->on_cancel( First::class )->dispatch();
		$code = "Queuety::with_wpdb( function () { Queuety::signal( $id, 'paid' ); Queuety::cancel_workflow( $id ); } );";

		$this->begin( $code . '$wpdb->query( "ROLLBACK" );' )->finish();
		$this->assertSame( [ 'paid' ], Queuety::workflow_status( $id )->waiting_for );

		$this->begin( $code . '$wpdb->query( "COMMIT" );' )->finish();
		$this->assertSame( [ 'cancelled', [] ], [ $this->status_of( $id ), Journal::calls() ] );
		$this->flush();
		$this->assertSame( [ 'First' ], Journal::names() );
	}

	public function test_a_signal_is_stored_under_snapshot_isolation_though_the_workflow_has_moved(): void {
		$id     = $this->workflow( First::class )->wait_for_signal( 'paid' )->dispatch();
		$caller = $this->begin(
			'$wpdb->query( "/*M! SET innodb_snapshot_isolation = ON */" ); $orders = Queuety::connection()->table( "queuety_orders" );
			$wpdb->query( "UPDATE $orders SET n = 1" ); $wpdb->get_var( "SELECT n FROM $orders" ); Support\Journal::record( "read" ); Support\Gate::pass();'
			. "Queuety::with_wpdb( fn () => Queuety::signal( $id, 'paid' ) );" . '$wpdb->query( "COMMIT" );'
		);
		Journal::await( 'read' );
		$this->flush();

		Gate::open();

		$caller->finish();
		$this->assertSame( [ 'completed', [ 1, 1 ] ], [ $this->status_of( $id ), $this->db->column( 'SELECT n FROM {orders}' ) ] );
	}
}

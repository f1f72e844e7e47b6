<?php

declare(strict_types=1);

namespace QueuetyTests\Operations;

use Queuety\Enums\StateMachineStatus;
use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\Undo;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class RetentionTest extends TestCase {
	public function test_by_default_a_worker_deletes_only_jobs_that_completed_a_week_ago(): void {
		Queuety::batch( array_fill( 0, 2500, [ 'handler' => Chore::class ] ) );
		$this->workflow( RetriesAtOnce::class )->dispatch();
		$this->flush();
		Queuety::dispatch( Chore::class )->delay( 3600 )->id();
		$this->pass_days( 2 );
		$recent = Queuety::dispatch( Chore::class )->id();
		$this->flush();
		$this->pass_days( 6 );
		$logs = $this->rows_in( 'logs' );

		$this->work();

		Wait::until( fn () => 1 === $this->count_jobs( 'completed' ), 'the old jobs to go' );
		$this->assertNotNull( Queuety::find_job( $recent ) );
		$this->assertSame( [ 3, 1, $logs ], [ $this->rows_in( 'jobs' ), $this->rows_in( 'workflows' ), $this->rows_in( 'logs' ) ] );
	}

	public function test_a_running_worker_keeps_up_with_a_retention_of_zero(): void {
		$this->site->define( [ 'QUEUETY_RETENTION_DAYS' => 0 ] );
		$this->work();

		$this->dispatch_many( 200, $this->workflow( First::class, Second::class ) );

		$this->await_completed( 200 );
		Wait::until( fn () => 0 === $this->rows_in( 'jobs' ), 'the jobs to go' );
	}

	public function test_a_delete_that_waits_for_a_lock_holds_up_no_job(): void {
		$old = Queuety::dispatch( Chore::class )->id();
		$this->flush();
		$this->pass_days( 8 );
		$this->db->run( 'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED', 'BEGIN', "SELECT id FROM {jobs} WHERE id = $old FOR UPDATE" );
		$deleting = fn () => $this->db->value( 'SELECT id FROM information_schema.processlist WHERE info LIKE ?', "DELETE%{$this->db->prefix}queuety_jobs%" );
		$this->work();
		$janitor = Wait::until( $deleting, 'the delete' );

		$this->await_status( $this->workflow( Second::class )->dispatch(), 'completed' );

		$this->assertSame( $janitor, $deleting() );
		$this->db->run( 'COMMIT' );
	}

	public function test_the_log_loses_whole_histories_of_finished_workflows_only(): void {
		$this->site->define( [ 'QUEUETY_LOG_RETENTION_DAYS' => 5 ] );
		$this->workflow( First::class, Second::class )->dispatch_many( array_fill( 0, 700, [] ) );
		$this->flush();
		$this->lengthen_histories();
		$waiting = $this->workflow( First::class )->wait_for_signal( 'go' )->dispatch();
		$recent  = $this->workflow( First::class )->wait_for_signal( 'go' )->dispatch();
		Queuety::dispatch( Chore::class )->id();
		$this->flush();
		$this->pass_days( 6 );
		Queuety::signal( $recent, 'go' );
		$spared = $this->db->column( "SELECT id FROM {logs} WHERE workflow_id IN ( $waiting, $recent ) ORDER BY id" );

		$this->run_cron();

		$this->assertSame( $spared, $this->db->column( 'SELECT id FROM {logs} ORDER BY id' ) );
		$this->assertSame( 702, $this->rows_in( 'workflows' ) );
		$this->assertSame( $this->db->value( "SELECT COUNT(*) FROM {logs} WHERE workflow_id = $recent" ), Queuety::logger()->purge( 0 ) );
		$this->assertSame( [ $waiting ], $this->db->column( 'SELECT DISTINCT workflow_id FROM {logs}' ) );
	}

	public function test_a_workflow_that_is_retried_after_its_history_went_has_true_states(): void {
		$id = $this->workflow( First::class, RetriesAtOnce::class )->dispatch( [ 'n' => 1 ] );
		$this->flush();
		$this->pass_days( 2 );
		Queuety::logger()->purge( 1 );
		$this->assertSame( 0, $this->rows_in( 'logs' ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'n' => 1, 'first' => true, 'retriesatonce' => true ], Queuety::workflow_state_at( $id, 1 ) );
	}

	public function test_a_workflow_goes_with_all_that_hangs_on_it(): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1 ] );
		$this->workflow( First::class )->dispatch_many( array_fill( 0, 1200, [] ) );
		$this->flush();
		$this->lengthen_histories();
		$workflow = $this->workflow( First::class )->compensate_with( Undo::class )->for_each( 'items', Item::class )->idempotency_key( 'Order 1' );
		$id       = $workflow->dispatch( [ 'items' => [ 'good', 'bad' ] ] );
		Queuety::signal( $id, 'unused' );
		Queuety::put_artifact( $id, 'note', 'text' );
		$this->flush();
		$this->db->run( "INSERT INTO {chunks} ( job_id, chunk_index, workflow_id, content ) VALUES ( 1, 0, $id, 'a' )" );
		$tables = [ 'workflows', 'jobs', 'logs', 'signals', 'branches', 'tallies', 'undos', 'workflow_dispatch_keys', 'artifacts', 'chunks' ];
		$this->assertNotContains( 0, array_map( $this->rows_in( ... ), $tables ) );
		$this->pass_days( 2 );

		$this->run_cron();

		$this->assertSame( [], array_filter( $tables, $this->rows_in( ... ) ) );
		$this->assertGreaterThan( $id, $workflow->dispatch( [ 'items' => [] ] ) );
	}

	public function test_finished_workflows_stay_while_unfinished_ones_need_them(): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1 ] );
		[ $unwanted, $awaited, $named, $listed ] = $this->dispatch_many( 4, $this->workflow( First::class ) );
		$this->flush();
		$held    = fn () => $this->workflow()->wait_for_signal( 'go' );
		$going   = [ $held()->dispatch() ];
		$waiter  = $this->workflow()->wait_for_workflows( [ $awaited, $going[0] ] )->dispatch();
		$going[] = $held()->wait_for_workflow( 'other' )->wait_for_workflow( $listed )->dispatch( [ 'other' => $named ] );
		$going[] = $this->workflow()->start_workflows( 'items', $this->workflow( Second::class ) )->wait_for_signal( 'go' )->dispatch( [ 'items' => [ 1 ] ] );
		$going[] = $this->workflow()->run_workflow( 'child', $this->workflow( Second::class ) )->wait_for_signal( 'go' )->dispatch();
		$this->flush();
		$this->pass_days( 2 );
		$before = $this->db->column( "SELECT id FROM {workflows} WHERE id <> $unwanted ORDER BY id" );

		$this->run_cron();

		$this->assertSame( $before, $this->db->column( 'SELECT id FROM {workflows} ORDER BY id' ) );
		array_map( static fn ( int $id ) => Queuety::signal( $id, 'go' ), $going );
		$this->assert_status( 'completed', $waiter );
		$this->assertSame( count( $before ), $this->count_workflows( 'completed' ) );
		$this->pass_days( 2 );
		$this->run_cron();
		$this->assertSame( [ 0, 0 ], [ $this->rows_in( 'workflows' ), $this->rows_in( 'workflow_dependencies' ) ] );
	}

	public function test_a_workflow_stays_until_its_compensations_have_run(): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1, 'QUEUETY_LOG_RETENTION_DAYS' => 1 ] );
		$saga  = $this->workflow( First::class )->compensate_with( Undo::class )->then( RetriesAtOnce::class )->compensate_on_failure();
		$id    = $saga->dispatch( [ 'undo_waits' => 'Undo' ] );
		$first = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Undo' );
		$this->pass_days( 2 );
		$logs = $this->rows_in( 'logs' );

		$this->run_cron();

		$this->assertSame( [ 'failed', $logs ], [ $this->status_of( $id ), $this->rows_in( 'logs' ) ] );
		Gate::open( 'undo' );
		$first->finish();
	}

	public function test_what_ended_work_leaves_behind_goes_with_the_jobs(): void {
		$undoable = fn () => $this->workflow( First::class )->compensate_with( Undo::class );
		$done     = $undoable()->dispatch();
		$failed   = $undoable()->for_each( 'items', Item::class )->dispatch( [ 'items' => [ 'good', 'bad' ] ] );
		$going    = $undoable()->wait_for_signal( 'go' )->dispatch();
		Queuety::create_batch( [ [ 'handler' => Chore::class ] ] )->dispatch();
		$broken = Queuety::create_batch( [ [ 'handler' => Chore::class, 'payload' => [ 'fails' => true ] ] ] )->dispatch();
		$this->flush();
		$this->db->run(
			"INSERT INTO {chunks} ( job_id, chunk_index, workflow_id, content ) VALUES ( 900, 0, NULL, 'a' ), ( 900, 1, NULL, 'b' ), ( 901, 0, $going, 'c' )",
			"INSERT INTO {workers} ( token, host, pid, queues, started_at, lease_ends_at ) VALUES ( 0, 'gone', 1, 'default', '2020-01-01', '2020-01-01' )"
		);
		$this->pass_days( 8 );
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );

		$this->run_cron();

		$this->assertSame( [ $done, $failed, $going ], $this->db->column( 'SELECT workflow_id FROM {undos} ORDER BY workflow_id' ) );
		$this->assertSame( [ $broken->id ], $this->db->column( 'SELECT id FROM {batches}' ) );
		$this->assertSame( [ [ 901 ], 0 ], [ $this->db->column( 'SELECT job_id FROM {chunks}' ), $this->rows_in( 'workers' ) ] );
		Gate::open( 'fixed' );
		Queuety::retry_workflow( $failed );
		$this->assertSame( 1, $this->flush() );
		$this->assert_status( 'completed', $failed );
	}

	public function test_an_ended_machine_goes_with_its_history_and_its_key(): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1 ] );
		$machine           = Queuety::machine( 'door' )->state( 'open' )->on( 'shut', 'closed' )->state( 'closed', StateMachineStatus::Completed );
		[ $open, $closed ] = [ $machine->dispatch(), $machine->idempotency_key( 'front' )->dispatch() ];
		Queuety::machine_event( $closed, 'shut' );
		$this->db->run( 'UPDATE {state_machines} SET started_at = started_at - INTERVAL 2 DAY, ended_at = ended_at - INTERVAL 2 DAY' );

		$this->work();

		Wait::until( static fn () => null === Queuety::machine_status( $closed ), 'the ended machine to go' );
		$this->assertSame( [ 2, 2 ], [ count( Queuety::machine_timeline( $open ) ), $this->rows_in( 'logs' ) ] );
		$this->assertGreaterThan( $closed, $machine->dispatch() );
	}

	public function test_definitions_go_once_no_workflow_or_machine_uses_them(): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1 ] );
		$this->workflow( First::class )->dispatch();
		$this->workflow()->wait_for_signal( 'go' )->dispatch();
		Queuety::machine( 'm' )->state( 'a' )->on( 'go', 'a' )->dispatch();
		$this->flush();
		$this->pass_days( 2 );
		$this->db->make_numbers( 2500 );
		$this->db->run( "INSERT INTO {definitions} SELECT SHA2( i, 256 ), '{}' FROM numbers" );

		$this->site->wp( 'queuety', 'flush' );

		$used = $this->db->column( 'SELECT definition_hash FROM {workflows} UNION SELECT definition_hash FROM {state_machines}' );
		$this->assertCount( 2, $used );
		$this->assertEqualsCanonicalizing( $used, $this->db->column( 'SELECT hash FROM {definitions}' ) );
	}

	/**
	 * A large definition is only looked up, where a small one is inserted again.
	 *
	 * @testWith [1]
	 *           [200]
	 */
	public function test_a_definition_stays_while_a_dispatch_that_uses_it_is_under_way( int $steps ): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1 ] );
		$definition = $this->workflow( ...array_fill( 0, $steps, First::class ) )->on_queue( 'later' )->build_runtime_definition();
		Queuety::dispatch_workflow_definition( $definition );
		$this->db->run( 'DELETE FROM {workflows}', 'DELETE FROM {jobs}', "INSERT INTO {definitions} VALUES ( 'unused', '{}' )" );

		// The dispatch stops at its job, after its definition and before its commit.
		$this->db->run( 'SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ', 'BEGIN', 'SELECT * FROM {jobs} FOR UPDATE' );
		$dispatch = $this->standalone( 'Queuety::dispatch_workflow_definition( $definition );', compact( 'definition' ) );
		$waiting  = "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'INSERT INTO%queuety_jobs%'";
		Wait::until( fn () => $this->db->value( $waiting ) > 0, 'the dispatch to wait' );
		$locked = $this->db->column( 'SELECT hash FROM {definitions} FOR UPDATE SKIP LOCKED' );
		$this->db->run( 'ROLLBACK' );
		$dispatch->finish();
		$this->assertSame( [ 'unused' ], $locked );

		$this->db->run( 'DELETE FROM {workflows}', 'BEGIN', "SELECT 1 FROM {definitions} WHERE hash = '$definition[definition_hash]' LOCK IN SHARE MODE" );
		$this->site->wp( 'queuety', 'flush' );
		$this->db->run( 'ROLLBACK' );
		$this->assertSame( [ $definition['definition_hash'] ], $this->db->column( 'SELECT hash FROM {definitions}' ) );
	}

	public function test_a_workflow_stays_while_a_compensation_of_it_has_failed_for_good(): void {
		$this->site->define( [ 'QUEUETY_WORKFLOW_RETENTION_DAYS' => 1 ] );
		[ $owed ] = $this->dispatch_many( 2, $this->workflow( First::class ) );
		$this->flush();
		$this->db->run( "UPDATE {jobs} SET status = 'buried'", "UPDATE {jobs} SET kind = 'undo', queue = '__queuety' WHERE workflow_id = $owed" );
		$this->pass_days( 2 );

		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ $owed ], $this->db->column( 'SELECT id FROM {workflows}' ) );
	}

	public function test_pending_actions_go_after_three_days(): void {
		$this->db->make_numbers( 1502 );
		$time = 'UTC_TIMESTAMP() - INTERVAL IF( i > 1500, 71, 73 ) HOUR';
		$this->db->run( "INSERT INTO {pending_actions} SELECT i, 'job.buried', '[]', $time FROM numbers" );

		$this->flush();

		$this->assertSame( [ 1501, 1502 ], $this->db->column( 'SELECT id FROM {pending_actions} ORDER BY id' ) );
	}

	public function test_deactivating_and_uninstalling_the_plugin_drop_no_data(): void {
		$id     = $this->workflow( First::class )->dispatch();
		$tables = $this->db->tables();

		try {
			$this->site->wp( 'plugin', 'uninstall', 'queuety', '--deactivate', '--skip-delete' );
		} finally {
			$this->site->wp( 'plugin', 'activate', 'queuety' );
		}

		$this->assertSame( [ $tables, 1 ], [ $this->db->tables(), $this->flush() ] );
		$this->assert_status( 'completed', $id );
	}

	/** Makes two of them each too long to share a transaction. */
	private function lengthen_histories(): void {
		$columns = 'event, workflow_id, handler, queue, created_at, merged, effect, shown';
		for ( $round = 0; $round < 12; $round++ ) {
			$this->db->run( "INSERT INTO {logs} ( $columns ) SELECT $columns FROM {logs} WHERE workflow_id IN ( 2, 4 )" );
		}
	}

	private function pass_days( int $days ): void {
		$columns = [
			'jobs'      => [ 'created_at', 'completed_at', 'failed_at' ],
			'logs'      => [ 'created_at' ],
			'workflows' => [ 'started_at', 'completed_at', 'failed_at' ],
			'batches'   => [ 'created_at', 'finished_at' ],
		];
		foreach ( $columns as $table => $names ) {
			$earlier = array_map( static fn ( $name ) => "$name = $name - INTERVAL $days DAY", $names );
			$this->db->run( 'UPDATE {' . $table . '} SET ' . implode( ', ', $earlier ) );
		}
	}

	private function rows_in( string $table ): int {
		return $this->db->value( 'SELECT COUNT(*) FROM {' . $table . '}' );
	}

	private function run_cron(): void {
		$this->fpm->evaluate( 'do_action( "queuety_cron_process" );' );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Cli;

use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class CommandsTest extends TestCase {
	public function test_flush_runs_a_queue_and_counts_its_jobs(): void {
		$this->workflow( First::class, Second::class )->dispatch();
		$this->dispatch_many( 3, $this->workflow( Third::class )->on_queue( 'mail' ) );

		$this->assertSame( "Success: Jobs run: 2.\n", $this->site->wp( 'queuety', 'flush' ) );
		$this->assertSame( "Success: Jobs run: 3.\n", $this->site->wp( 'queuety', 'flush', '--queue=mail' ) );
		$this->assertSame( 4, $this->count_workflows( 'completed' ) );
	}

	public function test_work_once_runs_one_job_of_its_queue_in_its_own_process(): void {
		$this->workflow( Third::class )->dispatch();
		$this->workflow( First::class, Second::class )->on_queue( 'mail' )->dispatch();

		$command = $this->site->start( 'queuety', 'work', '--once', '--queue=mail' );
		$command->finish();

		$this->assertSame( [ 'First' => $command->pid ], array_column( Journal::calls(), 'pid', 'name' ) );
		$this->assertSame( 0, $this->count_jobs( 'processing' ) );
	}

	public function test_work_serves_only_its_queues(): void {
		$this->workflow( First::class )->dispatch();
		$this->workflow( Third::class )->on_queue( 'low' )->dispatch();
		$this->workflow( Second::class )->on_queue( 'mail' )->dispatch();

		$supervisor = $this->work( '--queue=mail,low' );
		Journal::await( 'Third' );
		$supervisor->signal( SIGTERM )->finish();

		$this->assertSame( [ 'Second', 'Third' ], Journal::names() );
	}

	public function test_status_counts_jobs(): void {
		$this->workflow( First::class, Second::class, Throws::class )->max_attempts( 1 )->dispatch();
		$this->flush();
		$this->dispatch_many( 3, $this->workflow( First::class )->on_queue( 'mail' ) );

		$this->assertSame( "Queue\tPending\tProcessing\tCompleted\tFailed\tBuried\nall\t3\t0\t2\t0\t1\n", $this->site->wp( 'queuety', 'status' ) );
		$this->assertSame(
			[ [ 'Queue' => 'mail', 'Pending' => 3, 'Processing' => 0, 'Completed' => 0, 'Failed' => 0, 'Buried' => 0 ] ],
			$this->site->json( 'queuety', 'status', '--queue=mail' )
		);
	}

	public function test_status_leaves_out_the_engines_own_callbacks(): void {
		$this->workflow( First::class )->must_complete_within( hours: 1 )->on_deadline( Alert::class )->dispatch();
		$this->db->run( 'UPDATE {workflows} SET deadline_at = UTC_TIMESTAMP() - INTERVAL 1 MINUTE' );
		$this->flush();

		$this->assertSame( [ 'Alert' ], Journal::names() );
		$this->assertSame( 0, $this->site->json( 'queuety', 'status', '--queue=default' )[0]['Completed'] );
	}

	public function test_log_filters_its_entries(): void {
		$good = $this->workflow( First::class )->dispatch();
		$bad  = $this->workflow( Throws::class )->dispatch();
		$this->flush();
		$log = fn ( string ...$options ) => $this->site->json( 'queuety', 'log', ...$options );

		$entries = $log( "--workflow=$good" );
		$columns = [ 'id', 'event', 'handler', 'job_id', 'workflow_id', 'step_index', 'attempt', 'duration_ms', 'created_at', 'error_message' ];
		$this->assertSame( $columns, array_keys( $entries[0] ) );
		$this->assertSame( [ 'workflow_started', 'started', 'completed', 'workflow_completed' ], array_column( $entries, 'event' ) );
		$this->assertSame( [ 'started', 'completed' ], array_column( $log( '--job=#' . $this->jobs_of( $good )[0]['id'] ), 'event' ) );
		$this->assertSame( [ $good, $good ], array_column( $log( '--handler=' . First::class ), 'workflow_id' ) );
		$this->assertSame( [ $bad ], array_column( $log( '--event=failed' ), 'workflow_id' ) );
		$this->assertSame( $this->jobs_of( $bad )[0]['error_message'], $log( '--event=failed' )[0]['error_message'] );
		$this->assertCount( 3, $log( '--since=2020-01-01 00:00:00', '--limit=3' ) );
		$this->assertStringNotContainsString( 'started', $this->site->wp( 'queuety', 'log', '--since=2099-01-01 00:00:00' ) );
		$this->assertStringStartsWith( implode( ',', $columns ), $this->site->wp( 'queuety', 'log', '--format=CSV' ) );
	}

	public function test_log_purge_deletes_old_entries(): void {
		[ $old, $new ] = $this->dispatch_many( 2, $this->workflow( First::class ) );
		$this->flush();
		$this->db->rows( 'UPDATE {workflows} SET completed_at = completed_at - INTERVAL 31 DAY WHERE id = ?', $old );
		$this->db->rows( 'UPDATE {logs} SET created_at = created_at - INTERVAL 31 DAY WHERE workflow_id = ?', $old );

		$this->site->wp( 'queuety', 'log', 'purge', '--older-than=30' );

		$this->assertSame( [ $new ], $this->db->column( 'SELECT DISTINCT workflow_id FROM {logs}' ) );
	}

	public function test_a_constant_renames_the_command(): void {
		$this->assertSame( 'queuety', Queuety::cli_command() );
		$this->site->define( [ 'QUEUETY_CLI_COMMAND' => 'shopqueue' ] );
		$id = $this->workflow( Runs::class )->dispatch( [ 'code' => 'return [ "command" => Queuety::cli_command() ];' ] );

		$this->site->start( 'shopqueue', 'work' );

		$this->await_status( $id, 'completed' );
		$this->assertSame( 'shopqueue', $this->state_of( $id )['command'] );
	}
}

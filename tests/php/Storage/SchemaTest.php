<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class SchemaTest extends TestCase {
	public function test_activation_installs_the_tables(): void {
		$this->db->drop_tables();

		$this->site->wp( 'plugin', 'deactivate', 'queuety' );
		$this->site->wp( 'plugin', 'activate', 'queuety' );

		foreach ( [ 'workflows', 'jobs', 'logs' ] as $table ) {
			$this->assertContains( "{$this->db->prefix}queuety_$table", $this->db->tables() );
		}
	}

	public function test_concurrent_first_requests_install_the_schema_safely(): void {
		$this->db->drop_tables();
		$snippet  = new Snippet(
			'Support\Journal::record( "ready" ); Support\Gate::pass(); Queuety::workflow( "a" )->then( Handlers\First::class )->dispatch();'
		);
		$requests = array_map( fn () => $this->site->start( 'eval-file', $snippet->file, '--use-include' ), range( 1, 6 ) );
		Journal::await( 'ready', 6 );

		Gate::open();

		array_map( static fn ( Process $request ) => $request->finish(), $requests );
		$this->assertSame( 6, $this->flush() );
	}

	public function test_ensuring_the_schema_again_keeps_the_data(): void {
		$id = $this->workflow( First::class )->dispatch();

		Queuety::init( $this->connection() );
		Queuety::ensure_schema();
		$this->flush();

		$this->assert_status( 'completed', $id );
	}

	public function test_constants_name_single_tables(): void {
		$this->db->drop_tables();
		$unique = substr( $this->db->prefix, strlen( 'wp_' ) );
		$this->site->define(
			[ 'QUEUETY_TABLE_WORKFLOWS' => "{$unique}flows", 'QUEUETY_TABLE_JOBS' => "{$unique}tasks", 'QUEUETY_TABLE_LOGS' => "{$unique}diary" ]
		);

		$this->site->evaluate( 'Queuety::workflow( "a" )->then( Handlers\First::class )->dispatch(); Queuety::worker()->flush();' );

		$this->assertSame( [ 'completed' ], $this->db->column( "SELECT status FROM {$this->db->prefix}flows" ) );
		$this->assertSame( [ First::class ], $this->db->column( "SELECT handler FROM {$this->db->prefix}tasks" ) );
		$this->assertContains( 'workflow_completed', $this->db->column( "SELECT event FROM {$this->db->prefix}diary" ) );
	}

	public function test_the_default_names_follow_the_sites_prefix(): void {
		$this->site->define( [ 'QUEUETY_TABLE_PREFIX' => null ] );

		$id = $this->site->evaluate( 'return Queuety::workflow( "plain" )->wait_for_signal( "go" )->dispatch();' );

		$this->assertSame( 'plain', $this->db->value( 'SELECT name FROM wp_queuety_workflows WHERE id = ?', $id ) );
	}

	public function test_tables_in_the_originals_format_are_never_written_or_altered(): void {
		$this->db->drop_tables();
		$this->db->run(
			'CREATE TABLE {workflows} ( id SERIAL PRIMARY KEY, name TEXT, status TEXT, state LONGTEXT, current_step INT, total_steps INT,
				parent_workflow_id BIGINT, error_message TEXT, started_at DATETIME, deadline_at DATETIME )',
			'CREATE TABLE {jobs} ( id SERIAL PRIMARY KEY, queue TEXT, handler TEXT, payload LONGTEXT, payload_hash TEXT, priority INT, status TEXT,
				attempts INT, max_attempts INT, available_at DATETIME, reserved_at DATETIME, workflow_id BIGINT, step_index INT )',
			'CREATE TABLE {logs} ( id SERIAL PRIMARY KEY, job_id BIGINT, workflow_id BIGINT, handler TEXT, event TEXT, created_at DATETIME )',
			"INSERT INTO {workflows} ( name, status, state, deadline_at ) VALUES ( 'old', 'running', '{ }', '2020-01-01' )",
			"INSERT INTO {jobs} ( queue, handler, status, available_at, workflow_id ) VALUES ( 'default', 'A', 'pending', '2020-01-01', 1 )"
		);
		$before = $this->dump();

		Queuety::init( $this->connection() );
		$cause = 'original|0\.22|format';
		$this->assert_throws( RuntimeException::class, $cause, Queuety::ensure_schema( ... ) );
		$this->assert_throws( RuntimeException::class, $cause, fn () => $this->workflow( First::class )->dispatch() );
		$this->assert_throws( RuntimeException::class, $cause, static fn () => Queuety::logger()->purge( 1 ) );
		$this->assert_command_fails( $cause, $this->site->start( 'queuety', 'flush' ) );
		$this->assert_command_fails( $cause, $this->site->start( 'queuety', 'workflow', 'cancel', 1 ) );

		$this->assertSame( $before, $this->dump() );
	}

	private function dump(): array {
		$dump = fn ( string $table ) => [ $this->db->rows( "SHOW CREATE TABLE $table" ), $this->db->rows( "SELECT * FROM $table" ) ];
		return array_map( $dump, [ '{workflows}', '{jobs}', '{logs}' ] );
	}
}

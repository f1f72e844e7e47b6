<?php

declare(strict_types=1);

namespace QueuetyTests\Health;

use Queuety\Internal\Overview;
use Queuety\Queuety;
use QueuetyTests\Support\Server;
use RuntimeException;

final class DatabaseTest extends HealthTestCase {
	public function test_the_trial_leaves_no_row_and_uses_up_no_id(): void {
		$first = Queuety::dispatch( Chore::class )->id();

		Overview::try_work();

		$this->assertSame( [ [], $first + 1, 2 ], [ Overview::damage(), Queuety::dispatch( Chore::class )->id(), $this->flush() ] );
	}

	public function test_each_kind_of_damage_is_named_and_its_fix_mends_it(): void {
		$this->db->run(
			'ALTER TABLE {jobs} DROP INDEX by_turn, ALTER branch DROP DEFAULT',
			'ALTER TABLE {logs} MODIFY id BIGINT UNSIGNED NOT NULL',
			'ALTER TABLE {artifacts} DROP INDEX of_workflow, ADD INDEX of_workflow (workflow_id, artifact_key)',
			'ALTER TABLE {workflows} MODIFY state TEXT NOT NULL, MODIFY deadline_at DATETIME NOT NULL',
			'ALTER TABLE {batches} DROP caught',
			'ALTER TABLE {tallies} ENGINE = MyISAM, DROP PRIMARY KEY',
			'ALTER TABLE {undos} CONVERT TO CHARACTER SET latin1',
			'DROP TABLE {signals}'
		);

		$output = $this->assert_fault( 'queuety_signals is missing.*\n.*ensure_schema' );
		$lacks  = [
			'jobs'      => 'DEFAULT (branch); INDEX by_turn (status, queue, lane, available_at)',
			'logs'      => 'AUTO_INCREMENT (id)',
			'artifacts' => 'UNIQUE of_workflow (workflow_id, artifact_key)',
			'workflows' => 'NULL (deadline_at); TYPE longtext (state)',
			'batches'   => 'COLUMN caught',
			'tallies'   => 'ENGINE InnoDB; PRIMARY KEY (workflow_id)',
			'undos'     => 'COLLATE utf8mb4 (handler); COLLATE utf8mb4 (state)',
		];
		foreach ( $lacks as $table => $lack ) {
			$this->assertStringContainsString( "queuety_$table differs from its definition. It lacks: $lack.", $output );
		}

		preg_match_all( '/ALTER TABLE .*/', $output, $repairs );
		$this->db->run( ...$repairs[0] );
		Queuety::ensure_schema();
		$this->assertSame( [], Overview::damage() );
	}

	public function test_a_read_only_server_is_a_fault(): void {
		$this->site->wp( 'queuety', 'status' );
		$this->set_global( 'read_only', 1 );

		$this->assert_fault( 'refuses what a worker does.*read.only' );
	}

	public function test_a_binary_log_of_statements_is_a_fault(): void {
		$this->site->wp( 'queuety', 'status' );
		$this->stop_server();
		( new Server() )->control( 'start', [ '--log-bin=binlog', '--binlog-format=STATEMENT' ] );

		try {
			$this->assert_fault( 'refuses what a worker does.*BINLOG_FORMAT = STATEMENT' );
		} finally {
			$this->stop_server();
		}
	}

	public function test_the_trial_finds_a_missing_privilege(): void {
		$this->create_user( 'narrow' );
		$this->db->run( "REVOKE DELETE ON {$this->db->name}.* FROM narrow" );
		Queuety::init( $this->connection( user: 'narrow' ) );

		$this->assert_throws( RuntimeException::class, 'DELETE command denied', Overview::try_work( ... ) );
	}
}

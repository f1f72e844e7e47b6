<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use Queuety\Enums\LogEvent;
use Queuety\Internal\Conversion;
use Queuety\Queuety;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class MigrateTest extends TestCase {
	use Aftermath;

	private array $ids;

	protected function setUp(): void {
		parent::setUp();
		$this->ids = OldTables::install( $this->db );
		Queuety::reset();
		Queuety::init( $this->connection() );
	}

	public function test_each_piece_of_work_goes_on_and_the_old_rows_stay_as_they_were(): void {
		$before = $this->checksums( '' );

		$output = $this->site->wp( 'queuety', 'migrate' );

		$this->assertMatchesRegularExpression( '/Success: Converted\.[^:]*$/', $output );
		$this->assert_each_scene_goes_on( $this->ids );
		$this->assertSame( $before, $this->checksums( '_v022' ) );
		$this->assertStringContainsString( 'no tables', $this->site->wp( 'queuety', 'migrate' ) );
	}

	public function test_a_conversion_that_takes_long_shows_progress_on_stderr(): void {
		$this->db->run( 'BEGIN', 'SELECT 1 FROM {jobs}' );
		$command = $this->site->start( 'queuety', 'migrate' );
		$blocked = 'SELECT 1 FROM information_schema.processlist WHERE time >= 2 AND info LIKE "RENAME TABLE%"';
		Wait::until( fn () => $this->db->value( $blocked ), 'the command to wait for more than a second' );
		$this->db->run( 'COMMIT' );

		$command->finish();
		$this->assertMatchesRegularExpression( '/logs: (\d+) of \1 rows converted/', $command->stderr() );
	}

	public function test_a_cron_schedule_still_needs_both_its_day_fields_when_it_is_registered_again(): void {
		$this->db->run( "UPDATE {schedules} SET expression = '0 9 1 * 1' WHERE handler = 'yearly'" );
		$this->migrate();
		$id = Queuety::schedule( 'yearly' )->cron( '0 9 1 * 1' )->id();

		$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP() - INTERVAL 1 SECOND' );
		Queuety::scheduler()->tick();

		$this->assertSame( '1 Mon', array_column( Queuety::scheduler()->list(), 'next_run', 'id' )[ $id ]->format( 'j D' ) );
	}

	public function test_history_and_logs_read_as_they_were_stored(): void {
		$this->migrate();

		foreach ( OldTables::WITH_HISTORY as $scene ) {
			$id = $this->ids['workflows'][ $scene ];
			$this->assertEquals( $this->old_events( 'workflow_events', "workflow_id = $id" ), Queuety::workflow_timeline( $id ) );
			$this->assertEquals( $this->db->rows( "SELECT * FROM {logs_v022} WHERE workflow_id = $id ORDER BY id" ), Queuety::logger()->for_workflow( $id ) );
		}
		$id = $this->ids['others']['machine_acting'];
		$this->assertEquals( $this->old_events( 'state_machine_events', "machine_id = $id" ), Queuety::machine_timeline( $id ) );
		$this->assertEquals(
			$this->db->column( 'SELECT id FROM {logs_v022} WHERE event = "started" ORDER BY id DESC' ),
			array_column( Queuety::logger()->for_event( LogEvent::Started ), 'id' )
		);
	}

	public function test_times_that_the_server_filled_in_become_utc(): void {
		$id    = $this->ids['others']['delayed'];
		$times = fn ( string $table ) => array_map( strtotime( ... ), $this->db->rows( "SELECT available_at, created_at FROM $table WHERE id = $id" )[0] );
		$zone  = $this->db->value( 'SELECT @@GLOBAL.time_zone' );
		$this->db->run( "SET GLOBAL time_zone = '+09:00'" );
		try {
			$this->migrate();
		} finally {
			$this->db->run( "SET GLOBAL time_zone = '$zone'" );
		}

		$old = $times( '{jobs_v022}' );
		$this->assertSame( [ 'available_at' => $old['available_at'], 'created_at' => $old['created_at'] - 9 * 3600 ], $times( '{jobs}' ) );
	}

	public function test_a_dry_run_counts_and_changes_nothing(): void {
		$this->db->run( 'UPDATE {workflows} SET state = "{" WHERE id = 2' );
		[ $tables, $before ] = [ $this->db->tables(), $this->checksums( '' ) ];

		$command = $this->site->start( 'queuety', 'migrate', '--dry-run' );

		$this->assertMatchesRegularExpression( '/^state_machines: +2$.*^Overdue workflows: +1 /ms', $command->finish() );
		$this->assertStringContainsString( 'workflows #2: Not converted', $command->stderr() );
		$this->assertSame( [ $tables, $before ], [ $this->db->tables(), $this->checksums( '' ) ] );
	}

	public function test_a_conversion_that_is_killed_in_each_stage_converts_each_row_once(): void {
		$this->add_jobs( 4096 );
		$kills = 0;
		$die   = new Snippet( '\Queuety\Internal\Conversion::convert( static fn () => posix_kill( getmypid(), SIGKILL ) );' );

		while ( 0 !== $this->site->start( 'eval-file', $die->file, '--use-include' )->exit_code() && ++$kills < 30 ) {
			$this->assert_throws( RuntimeException::class, 'being converted.*migrate', static fn () => Queuety::dispatch( 'early' )->id() );
		}

		$this->assertFalse( Conversion::is_pending() );
		$this->assertGreaterThan( 10, $kills );
		$this->assertSame( [], Conversion::problems() );
		$this->assertSame( 4096, Queuety::stats( 'bulk' )['pending'] );
		$this->site->wp( 'queuety', 'migrate' );
		$this->assert_each_scene_goes_on( $this->ids );
	}

	public function test_only_one_process_converts_and_nothing_is_dropped_meanwhile(): void {
		$slow = new Snippet( '\Queuety\Internal\Conversion::convert( static function () { Support\Journal::record( "chunk" ); Support\Gate::pass(); } );' );
		$first = $this->site->start( 'eval-file', $slow->file, '--use-include' );
		Journal::await( 'chunk' );

		$this->assert_command_fails( 'Another process', $this->site->start( 'queuety', 'migrate' ) );
		$first->kill();
		$this->assert_command_fails( 'still needed', $this->site->start( 'queuety', 'migrate', '--drop-old', '--yes' ) );
		$this->assert_command_fails( 'being converted', $this->site->start( 'queuety', 'flush' ) );
	}

	public function test_rows_that_cannot_be_converted_are_reported_by_id_and_stop_nothing_else(): void {
		[ 'workflows' => $flows, 'others' => $others ] = $this->ids;
		$this->db->run(
			"UPDATE {workflows} SET state = '{\"_steps\":[{\"type\":\"warp\"}]}' WHERE id = $flows[in_time]",
			"UPDATE {jobs} SET payload = 'oops' WHERE id = $others[unique]",
			"UPDATE {schedules} SET expression = 'whenever' WHERE id = $others[schedule]",
			'INSERT INTO {chunks} SELECT 77, job_id, workflow_id, step_index, chunk_index, content, created_at FROM {chunks}'
		);

		foreach ( [ 'the conversion', 'a later run' ] as $run ) {
			$command = $this->site->start( 'queuety', 'migrate' );
			$this->assertStringContainsString( 'Rows that need a look: 4.', $command->finish(), $run );
			foreach ( [ "workflows #$flows[in_time]", "jobs #$others[unique]", "schedules #$others[schedule]", 'chunks #77' ] as $row ) {
				$this->assertStringContainsString( "$row: Not converted.", $command->stderr(), $run );
			}
		}
		$expected = array_replace( array_map( static fn ( array $scene ) => $scene[0], self::FIRST ), [ 'in_time' => '', 'unique' => '' ] );
		$this->assertSame( $expected, $this->flush_scenes() );
	}

	public function test_a_step_that_was_buried_by_hand_and_the_jobs_of_a_cancelled_batch_do_not_run(): void {
		$id = $this->ids['workflows']['in_time'];
		$this->db->run(
			"UPDATE {jobs} SET status = 'buried', error_message = 'By hand' WHERE workflow_id = $id",
			'UPDATE {batches} SET cancelled_at = NOW(), finished_at = NOW()'
		);

		$this->migrate();

		$ran = $this->flush_scenes();
		$this->assertSame( [ '', '', 'By hand' ], [ $ran['in_time'], $ran['batch'], Queuety::workflow_status( $id )->error_message ] );
	}

	public function test_going_back_restores_the_old_tables_and_allows_another_switch(): void {
		[ $tables, $before ] = [ $this->db->tables(), $this->checksums( '' ) ];
		$this->migrate();
		$this->flush_scenes();

		$this->site->wp( 'queuety', 'migrate', '--revert', '--yes' );

		$this->assertSame( [ $tables, $before ], [ $this->db->tables(), $this->checksums( '' ) ] );
		$this->site->wp( 'queuety', 'migrate' );
		$this->assertSame( 'b, c', $this->flush_scenes()['plain'] );
	}

	public function test_the_old_tables_are_dropped_only_when_that_is_confirmed(): void {
		$this->migrate();

		$this->site->start( 'queuety', 'migrate', '--drop-old' )->exit_code();
		$this->assertCount( 17, preg_grep( '/_v022$/', $this->db->tables() ) );
		$this->assertStringContainsString( 'Dropped 16', $this->site->wp( 'queuety', 'migrate', '--drop-old', '--yes' ) );

		$this->assertSame( [], preg_grep( '/_v022$/', $this->db->tables() ) );
		$this->assert_command_fails( 'nothing to go back to', $this->site->start( 'queuety', 'migrate', '--revert', '--yes' ) );
		$this->assertSame( 'b, c', $this->flush_scenes()['plain'] );
	}

	public function test_tables_of_another_version_are_refused_untouched(): void {
		$this->db->run( 'ALTER TABLE {jobs} DROP cost_units' );
		$tables = $this->db->tables();

		$this->assert_command_fails( 'not in the format of Queuety 0.22.*cost_units', $this->site->start( 'queuety', 'migrate' ) );

		$this->assertSame( $tables, $this->db->tables() );
	}

	public function test_activation_converts_a_small_site(): void {
		$this->assertNull( $this->activate_from_the_web() );

		$this->assertSame( 'b, c', $this->flush_scenes()['plain'] );
	}

	public function test_activation_can_be_told_to_convert_nothing(): void {
		$this->site->define( [ 'QUEUETY_MIGRATE_ON_ACTIVATION' => false ] );

		$this->assertNull( $this->activate_from_the_web() );

		$this->assertSame( [], preg_grep( '/_v022$/', $this->db->tables() ) );
	}

	public function test_activation_leaves_a_large_site_to_the_command_and_says_so(): void {
		$this->add_jobs( 32_768 );
		$tables = $this->db->tables();
		$cookie = $this->site->evaluate( 'return AUTH_COOKIE . "=" . rawurlencode( wp_generate_auth_cookie( 1, time() + 600 ) );' );

		$this->assertNull( $this->activate_from_the_web() );

		$this->assertSame( $tables, $this->db->tables() );
		$this->assertStringContainsString( 'wp queuety migrate', $this->fpm->get( '/wp-admin/plugins.php', [ 'HTTP_COOKIE' => $cookie ] ) );
		$this->assert_throws( RuntimeException::class, 'nothing was read or stored.*wp queuety migrate', static fn () => Queuety::dispatch( 'early' )->id() );
	}

	private function migrate(): void {
		$this->site->wp( 'queuety', 'migrate' );
	}

	/** Returns WordPress's error, if any. */
	private function activate_from_the_web(): mixed {
		return $this->fpm->evaluate(
			'require_once ABSPATH . "wp-admin/includes/plugin.php";
			deactivate_plugins( "queuety/queuety.php" );
			return activate_plugin( "queuety/queuety.php" );'
		);
	}

	/** @param int $count A power of two. */
	private function add_jobs( int $count ): void {
		$columns = 'queue, handler, payload, priority, status, attempts, max_attempts, available_at, created_at';
		$this->db->run( "INSERT INTO {jobs} ( $columns ) VALUES ( 'bulk', 'bulk', '[]', 0, 'pending', 0, 3, NOW(), NOW() )" );
		for ( ; $count > 1; $count /= 2 ) {
			$this->db->run( "INSERT INTO {jobs} ( $columns ) SELECT $columns FROM {jobs} WHERE queue = 'bulk'" );
		}
	}

	private function checksums( string $suffix ): array {
		$names  = [ 'jobs', 'workflows', 'logs', 'signals', 'workflow_events', 'state_machines' ];
		$tables = array_map( static fn ( string $name ) => '{' . $name . $suffix . '}', $names );
		return array_column( $this->db->rows( 'CHECKSUM TABLE ' . implode( ', ', $tables ) ), 'Checksum' );
	}

	private function old_events( string $table, string $condition ): array {
		$decode = static function ( array $row ): array {
			foreach ( [ 'input', 'output', 'state_before', 'state_after', 'context', 'artifacts', 'chunks', 'error' ] as $key ) {
				$row[ $key ] = json_decode( $row[ $key ] ?? 'null', true );
			}
			return $row + [ 'error_message' => $row['error']['message'] ?? null ];
		};
		return array_map( $decode, $this->db->rows( 'SELECT * FROM {' . $table . "_v022} WHERE $condition ORDER BY id" ) );
	}
}

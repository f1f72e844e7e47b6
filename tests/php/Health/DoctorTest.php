<?php

declare(strict_types=1);

namespace QueuetyTests\Health;

use Queuety\Queuety;
use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;

final class DoctorTest extends HealthTestCase {
	/** Runs Queuety's tests as the Site Health screen does, and gives each one's status and description. */
	private const SITE_HEALTH = 'require_once ABSPATH . "wp-admin/includes/admin.php";
		$ours = array_filter( WP_Site_Health::get_tests()["direct"], fn ( $name ) => str_starts_with( $name, "queuety_" ), ARRAY_FILTER_USE_KEY );
		return array_map( fn ( $test ) => $test["test"]()["status"] . " " . $test["test"]()["description"], $ours );';

	public function test_a_healthy_site_passes_every_check(): void {
		$findings = $this->site->json( 'queuety', 'doctor' );

		$checks = [ 'extension', 'extension', 'settings', 'database', 'migration', 'queues', 'deadlines', 'tables' ];
		$this->assertSame( $checks, array_column( $findings, 'check' ) );
		$this->assertSame( [ 'ok' ], array_unique( array_column( $findings, 'status' ) ) );
		$this->assertCount( 7, preg_grep( '/^good /', $this->fpm->evaluate( self::SITE_HEALTH ) ) );
	}

	public function test_due_work_is_a_fault_until_its_queue_has_a_worker(): void {
		Queuety::batch( array_fill( 0, 3, [ 'handler' => Chore::class, 'payload' => [ 'waits' => true ], 'queue' => '<b> mail' ] ) );
		Queuety::dispatch( Chore::class )->on_queue( 'tomorrow' )->delay( 86400 )->id();

		$this->assert_fault( '"<b> mail" has no worker. 3 jobs are due.*\n.*wp queuety work --queue=\'<b> mail\'' );
		$this->assertStringStartsWith( 'critical <p>The queue &quot;&lt;b&gt; mail', $this->fpm->evaluate( self::SITE_HEALTH )['queuety_queues'] );

		$this->work( '--queue=<B> MAIL' );
		Journal::await( 'Chore' );
		$this->assertStringContainsString( 'Every queue with due work has a worker', $this->site->wp( 'queuety', 'doctor' ) );
	}

	public function test_a_pause_and_a_short_wait_for_wp_cron_are_only_warnings(): void {
		$this->site->define( [ 'DISABLE_WP_CRON' => false ] );
		Queuety::batch( [ [ 'handler' => Chore::class ], [ 'handler' => Chore::class, 'queue' => 'held' ] ] );
		Queuety::pause( 'held' );

		$this->assertMatchesRegularExpression( '/WARNING.*WP-Cron.*WARNING.*paused.*wp queuety resume held/s', $this->site->wp( 'queuety', 'doctor' ) );

		$this->db->run( 'UPDATE {jobs} SET available_at = available_at - INTERVAL 6 MINUTE' );
		$this->assert_fault( '"default" has no worker' );
	}

	public function test_wp_cron_serves_its_queues_however_they_are_listed(): void {
		$this->site->define( [ 'DISABLE_WP_CRON' => false, 'QUEUETY_CRON_QUEUES' => 'imports, Mail' ] );
		Queuety::dispatch( Chore::class )->on_queue( 'mail' );

		$this->assertMatchesRegularExpression( '/WARNING.*"mail".*WP-Cron/', $this->site->wp( 'queuety', 'doctor' ) );
	}

	public function test_a_constant_that_stops_workers_is_a_fault(): void {
		$this->site->define( [ 'QUEUETY_MAX_EXECUTION_TIME' => '5m' ] );

		$this->assert_fault( 'QUEUETY_MAX_EXECUTION_TIME must be a whole number.*\n.*wp-config.php' );
	}

	public function test_an_overdue_workflow_is_a_fault(): void {
		Queuety::workflow( 'a' )->delay( hours: 1 )->must_complete_within( minutes: 1 )->dispatch();
		$this->db->run( 'UPDATE {workflows} SET deadline_at = deadline_at - INTERVAL 2 MINUTE' );

		$this->assert_fault( '1 workflow is overdue.*\n.*wp queuety work' );
	}

	public function test_a_large_table_is_named_with_the_constant_that_trims_it(): void {
		$this->site->load( Scratch::file( '<?php add_filter( "queuety_large_table_bytes", fn () => 1 );' ) );

		$this->assertMatchesRegularExpression( '/WARNING.*queuety_logs is large.*\n.*QUEUETY_LOG_RETENTION_DAYS/', $this->site->wp( 'queuety', 'doctor' ) );
	}

	public function test_an_unsupported_database_is_a_fault(): void {
		$this->set_global( 'max_allowed_packet', 512 << 10 );

		$this->assert_fault( 'needs a max_allowed_packet of at least 1 MiB' );
	}

	public function test_a_pending_migration_is_a_fault(): void {
		$this->db->drop_tables();
		$this->db->run( 'CREATE TABLE {jobs} (id BIGINT PRIMARY KEY, payload LONGTEXT)' );

		$this->assert_fault( 'migration is pending.*\n.*wp queuety migrate' );
	}

	public function test_each_php_tells_that_the_other_lacks_the_extension(): void {
		$plain = Fpm::start( $this->site, Stack::without_extension() );
		$plain->get( '/wp-admin/tools.php' );
		$this->assert_fault( 'web server\'s PHP \S+ has not loaded.*\n.*make install.*restart PHP-FPM' );
		$this->assertStringStartsWith( 'critical', $plain->evaluate( self::SITE_HEALTH )['queuety_extension'] );

		$this->fpm->get( '/wp-admin/tools.php' );
		$this->assert_command_fails( 'command line\'s PHP \S+ has not loaded', $this->site->using( Stack::without_extension() )->start( 'queuety', 'doctor' ) );
		$result = $this->fpm->evaluate( self::SITE_HEALTH )['queuety_extension'];
		$this->assertMatchesRegularExpression( '/^critical .*command line\S+ PHP \S+ has not loaded/', $result );
	}

	public function test_an_extension_of_another_version_is_a_fault(): void {
		$this->site->load_plugin_as( '99.0.0' );

		$this->assert_fault( 'has version ' . phpversion( 'queuety' ) . ' of the queuety extension, but the plugin is version 99.0.0', '--skip-plugins' );
	}
}

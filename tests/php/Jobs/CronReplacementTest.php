<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Queuety;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Wait;

final class CronReplacementTest extends JobsTestCase {
	private const LISTEN = 'add_action( "probe", static fn ( ...$args ) => QueuetyTests\Support\Journal::record( "probe", $args ), 10, 9 );';

	private string $replacer;

	protected function setUp(): void {
		parent::setUp();
		$this->site->load( Scratch::file( '<?php ' . self::LISTEN, '.php' ) );
		// WordPress's own events would look for updates.
		$own = 'add_filter( "pre_schedule_event", static fn ( $pre, $event ) => preg_match( "/^(probe|queuety)/", $event->hook ) ? $pre : false, 10, 2 );';
		$this->site->load( Scratch::file( "<?php $own", '.php' ) );
		$this->fpm->evaluate( '_set_cron_array( [] ); delete_option( "queuety_cron_mirror" ); delete_transient( "doing_cron" );' );
	}

	protected function tearDown(): void {
		$this->fpm->evaluate( 'wp_unschedule_hook( "probe" );' );
		parent::tearDown();
	}

	public function test_workers_run_each_kind_of_event_once(): void {
		$this->fpm->evaluate( 'wp_schedule_single_event( time() - 9, "probe", [ "old single" ] );' );
		$this->fpm->evaluate( 'wp_schedule_event( time() - 9, "daily", "probe", [ "old" ] );' );
		$this->replace();
		$this->work( '--workers=3' );
		Journal::await( 'probe', 2 );
		$this->await_idle();

		$this->fpm->evaluate(
			<<<'PHP'
			wp_schedule_event( time() + 1, 'hourly', 'probe' );
			wp_schedule_event( time() + 1, 'hourly', 'probe', [ 'a', [ 'b' => 1.0 ] ] );
			wp_schedule_single_event( time() + 1, 'probe', [ (object) [ 'c' => 2 ] ] );
			wp_schedule_single_event( time() + 1, 'probe', [ 'unscheduled' ] );
			wp_clear_scheduled_hook( 'probe', [ 'unscheduled' ] );
			PHP
		);
		Journal::await( 'probe', 5 );
		$this->await_idle();

		$expected = [ [ 'old single' ], [ 'old' ], [], [ 'a', [ 'b' => 1.0 ] ], [ (object) [ 'c' => 2 ] ] ];
		$this->assertEqualsCanonicalizing( array_map( serialize( ... ), $expected ), array_map( serialize( ... ), Journal::data( 'probe' ) ) );
		$this->assertEqualsWithDelta( time() + 3600, $this->fpm->evaluate( 'return wp_next_scheduled( "probe" );' ), 10 );
		$this->assertContains( '__queuety_cron_probe', array_column( Queuety::scheduler()->list(), 'handler' ) );
	}

	public function test_a_burst_of_single_events_is_not_spread_over_seconds(): void {
		$this->replace();
		$this->fpm->evaluate( 'foreach ( range( 1, 20 ) as $n ) { wp_schedule_single_event( time() - 1, "probe", [ $n ] ); }' );
		$this->work();

		$this->assertLessThan( 2 + self::SLACK, Journal::await( 'probe', 20 )->at - Journal::await( 'probe' )->at );
		$this->assertSame( range( 1, 20 ), array_column( Journal::data( 'probe' ), 0 ) );
	}

	public function test_without_a_worker_one_visit_to_wp_cron_runs_every_due_event(): void {
		$this->replace();
		$this->fpm->evaluate( 'foreach ( range( 1, 5 ) as $n ) { wp_schedule_single_event( time() - 1, "probe", [ $n ] ); }' );
		$this->fpm->evaluate( 'wp_schedule_event( time() - 1, "daily", "probe", [ 6 ] );' );

		$this->fpm->get( '/wp-cron.php' );
		// The one FPM process answers this only when the cron request has ended.
		$this->fpm->evaluate( '' );
		$this->assertEqualsCanonicalizing( range( 1, 6 ), array_column( Journal::data( 'probe' ), 0 ) );
	}

	public function test_restoring_gives_the_events_back_to_wp_cron(): void {
		$this->replace();
		$ready = $this->fpm->evaluate(
			<<<'PHP'
			wp_schedule_event( time() - 1, 'hourly', 'probe' );
			$is_ready = static fn () => [] !== array_column( wp_get_ready_cron_jobs(), 'probe' );
			$replaced = [ $is_ready(), count( Queuety::scheduler()->list() ) ];
			Queuety::restore_wp_cron();
			return [ $replaced, [ $is_ready(), count( Queuety::scheduler()->list() ) ] ];
			PHP
		);
		$this->assertSame( [ [ false, 1 ], [ true, 0 ] ], $ready );
	}

	public function test_once_no_plugin_asks_for_it_a_worker_leaves_the_events_alone(): void {
		$this->replace();
		$this->fpm->evaluate( 'wp_schedule_event( time() - 1, "hourly", "probe" );' );
		unlink( $this->replacer );

		$this->site->wp( 'queuety', 'flush' );
		$this->assertSame( [ [], [] ], [ Journal::names(), Queuety::scheduler()->list() ] );
	}

	public function test_an_event_that_throws_or_exits_does_not_stop_the_next(): void {
		$this->replace();
		$faulty = 'add_action( "probe", static fn ( $n ) => match ( $n ) { 1 => throw new Exception(), 2 => exit, 3 => null }, 11 );';
		$this->site->load( Scratch::file( "<?php $faulty", '.php' ) );
		$this->fpm->evaluate( 'foreach ( range( 1, 3 ) as $n ) { wp_schedule_single_event( time() - 1, "probe", [ $n ] ); }' );
		$this->work();

		Journal::await( 'probe', 3 );
		$this->assertSame( [ [ 1 ], [ 2 ], [ 3 ] ], Journal::data( 'probe' ) );
	}

	private function replace(): void {
		$plugin         = '<?php add_action( "plugins_loaded", Queuety\Queuety::replace_wp_cron( ... ) );';
		$this->replacer = $this->site->load( Scratch::file( $plugin, '.php' ) );
	}

	private function await_idle(): void {
		Wait::until( fn () => 0 === $this->count_jobs( 'pending' ) + $this->count_jobs( 'processing' ), 'the workers to rest' );
	}
}

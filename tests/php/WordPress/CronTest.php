<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class CronTest extends TestCase {
	public function test_wp_cron_drains_the_default_queue_every_minute(): void {
		$this->dispatch_many( 20, $this->workflow( First::class, Second::class ) );
		$other    = $this->workflow( Third::class )->on_queue( 'other' )->dispatch();
		$interval = $this->site->evaluate(
			<<<'PHP'
			$event = wp_get_scheduled_event( 'queuety_cron_process' );
			_set_cron_array( [] );
			delete_transient( 'doing_cron' );
			wp_schedule_event( time() - 1, $event->schedule, $event->hook );
			return $event->interval;
			PHP
		);

		$this->fpm->get( '/wp-cron.php' );

		Wait::until( fn () => 20 === $this->count_workflows( 'completed' ), 'the queue to drain' );
		$this->assertSame( 60, $interval );
		$this->assert_status( 'running', $other );
	}

	public function test_a_run_fits_the_requests_time_limit_and_leaves_the_rest(): void {
		$this->dispatch_many( 60, $this->workflow( Sleeps::class ), [ 'seconds' => 0.1 ] );

		$seconds = $this->run_cron( time_limit: 3 );

		$this->assertLessThan( 3, $seconds );
		$this->assertGreaterThan( 1, $this->count_workflows( 'completed' ) );
		$this->assertSame( 60, $this->count_jobs( 'completed' ) + $this->count_jobs( 'pending' ) );
		$this->assertSame( [ 0 ], $this->db->column( "SELECT DISTINCT attempts FROM {jobs} WHERE status = 'pending'" ) );
	}

	public function test_deadline_handlers_that_do_not_fit_are_called_on_the_next_run(): void {
		$workflow = $this->workflow()->delay( hours: 1 )->must_complete_within( hours: 1 )->on_deadline( Sleeps::class );
		$this->dispatch_many( 25, $workflow, [ 'seconds' => 0.1 ] );
		$this->db->run( 'UPDATE {workflows} SET deadline_at = UTC_TIMESTAMP() - INTERVAL 1 MINUTE' );

		$this->run_cron( time_limit: 2 );
		$this->assertSame( 25, $this->count_workflows( 'failed' ) );
		$this->assertLessThan( 25, count( Journal::calls() ) );

		$this->run_cron( time_limit: 30 );
		$this->assertEqualsCanonicalizing( range( 1, 25 ), array_column( Journal::data( 'Sleeps' ), 'n' ) );
	}

	public function test_deactivation_unschedules_the_event(): void {
		$is_scheduled = fn () => $this->site->evaluate( 'return false !== wp_next_scheduled( "queuety_cron_process" );' );

		$this->site->wp( 'plugin', 'deactivate', 'queuety' );
		$while_inactive = $is_scheduled();
		$this->site->wp( 'plugin', 'activate', 'queuety' );

		$this->assertSame( [ false, true ], [ $while_inactive, $is_scheduled() ] );
	}

	/** Returns how long the hook took. */
	private function run_cron( int $time_limit ): float {
		return $this->fpm->evaluate(
			'set_time_limit( $time_limit ); $start = microtime( true ); do_action( "queuety_cron_process" ); return microtime( true ) - $start;',
			compact( 'time_limit' )
		);
	}
}

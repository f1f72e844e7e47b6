<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

/** A copy of a site, such as a staging site, starts nothing. */
final class CopyTest extends TestCase {
	private const DISPATCH = 'return Queuety::workflow( "new" )->then( Handlers\Third::class )->dispatch();';

	private string $home;
	private int $order;

	protected function setUp(): void {
		parent::setUp();
		$this->home  = $this->db->value( "SELECT option_value FROM wp_options WHERE option_name = 'home'" );
		$this->order = $this->site->evaluate(
			'Queuety::webhook_notifier()->register( "workflow.cancelled", "https://hooks.invalid/" );
			$flow = Queuety::workflow( "order" )->wait_for_signal( "paid" )->compensate_with( Handlers\Second::class )->then( Handlers\First::class );
			Queuety::signal( $id = $flow->dispatch(), "paid" );
			return $id;'
		);
	}

	protected function tearDown(): void {
		$this->set_home( $this->home );
		parent::tearDown();
	}

	public function test_another_address_starts_and_expires_nothing_until_it_is_adopted(): void {
		$late = $this->workflow( First::class )->must_complete_within( seconds: 1 )->dispatch();
		$this->set_home( 'https://staging.example.org' );
		$new    = $this->fpm->evaluate( self::DISPATCH );
		$worker = $this->work();
		$this->outlast_deadline( $late );

		$flush = $this->site->start( 'queuety', 'flush' );

		$this->assertSame( "Success: Jobs run: 0.\n", $flush->finish() );
		$this->assertStringContainsString( 'wp queuety adopt', $flush->stderr() );
		$this->assertStringContainsString( 'wp queuety adopt', $worker->stderr() );
		$doctor = $this->site->start( 'queuety', 'doctor' );
		$this->assertSame( 1, $doctor->exit_code() );
		$this->assertMatchesRegularExpression( '/^FAULT.*is a copy/m', $doctor->stdout() );
		$notice = 'wp_set_current_user( 1 ); ob_start(); do_action( "admin_notices" ); return ob_get_clean();';
		$this->assertStringContainsString( 'is a copy', $this->fpm->evaluate( $notice ) );
		$this->assertSame( [ [], 3 ], [ Journal::calls(), $this->count_workflows( 'running' ) ] );

		$this->site->wp( 'queuety', 'adopt' );

		$this->await_status( $this->order, 'completed' );
		$this->await_status( $new, 'completed' );
		$this->await_status( $late, 'failed' );
	}

	public function test_a_cancel_on_a_copy_refunds_nothing(): void {
		$this->site->define( [ 'WP_ENVIRONMENT_TYPE' => 'staging' ] );

		$this->assertFalse( $this->site->evaluate( "return Queuety::cancel_workflow( $this->order );" ) );
		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [], Journal::calls() );
	}

	public function test_discarding_drops_what_was_inherited_and_keeps_what_is_new(): void {
		$job = Queuety::dispatch( 'mail' )->unique()->on_queue( 'other' )->id();
		Queuety::schedule( 'sync' )->every( '1 hour' )->id();
		$this->site->define( [ 'WP_ENVIRONMENT_TYPE' => 'staging' ] );
		$new = $this->site->evaluate( self::DISPATCH );

		$this->site->wp( 'queuety', 'adopt', '--discard' );
		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ 'Third' ], Journal::names() );
		$this->assertSame( [ 'cancelled', 'completed' ], [ $this->status_of( $this->order ), $this->status_of( $new ) ] );
		$this->assertSame( [ null, [], [] ], [ Queuety::find_job( $job ), Queuety::scheduler()->list(), Queuety::webhook_notifier()->list() ] );
		$this->assertSame( [], Queuety::workflow_status( $this->order )->owed_compensations );
		$this->assertGreaterThan( $job, Queuety::dispatch( 'mail' )->unique()->id() );
	}

	public function test_another_scheme_www_or_wp_home_is_the_same_site(): void {
		$this->set_home( str_replace( 'http://', 'https://www.', $this->home ) . '/' );
		$this->site->define( [ 'WP_HOME' => 'http://by-request.example.org' ] );

		$this->assertStringContainsString( 'not a copy', $this->site->wp( 'queuety', 'adopt', '--discard' ) );
		$this->site->wp( 'queuety', 'flush' );

		$this->assert_status( 'completed', $this->order );
	}

	private function set_home( string $address ): void {
		$this->db->rows( "UPDATE wp_options SET option_value = ? WHERE option_name = 'home'", $address );
	}
}

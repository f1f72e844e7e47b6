<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

final class RequestTest extends TestCase {
	public function test_a_workflow_dispatched_from_a_request_is_run_or_expired_by_the_worker(): void {
		$this->work();

		[ $prompt, $late ] = $this->fpm->evaluate(
			<<<'PHP'
			$dispatch = static fn ( int $delay, int $limit ) => Queuety::workflow( 'price_sync' )
				->then( Handlers\First::class )
				->delay( minutes: $delay )
				->then( Handlers\Second::class )
				->must_complete_within( seconds: $limit )
				->on_deadline( Handlers\Alert::class )
				->dispatch( [ 'sapi' => PHP_SAPI ] );
			return [ $dispatch( 0, 60 ), $dispatch( 10, 2 ) ];
			PHP
		);

		$this->await_status( $prompt, 'completed' );
		$this->assertSame( [ 'sapi' => 'fpm-fcgi', 'first' => true ], Journal::await( 'Alert' )->data );
		$this->assert_expired( $late );
	}

	public function test_a_request_that_does_not_use_queuety_opens_no_connection_and_runs_no_query(): void {
		$this->fpm->get( '/index.php' );
		$log = Scratch::path( 'general.log' );
		$this->set_global( 'general_log_file', "'$log'" );
		$this->set_global( 'general_log', 1 );

		$page = $this->fpm->get( '/index.php' );

		$this->set_global( 'general_log', 0 );
		$this->assertStringContainsString( 'Hello world!', $page );
		$this->assertSame( 1, preg_match_all( '/\d Connect\t/', file_get_contents( $log ) ), 'WordPress itself opens one.' );
		$this->assertSame( [], preg_grep( '/\d (Query|Prepare)\t.*queuety/i', file( $log ) ) );
	}

	public function test_one_requests_settings_do_not_reach_the_next(): void {
		$dispatch = 'Queuety::workflow( "a" )->wait_for_signal( "go" )->dispatch(); return getmypid();';
		$first    = $this->fpm->evaluate( $dispatch );
		$other    = $this->site->fresh_tables();

		$this->assertSame( $first, $this->fpm->evaluate( $dispatch ) );

		$this->assertSame( [ 1, 1 ], [ $this->count_workflows(), $other->value( 'SELECT COUNT(*) FROM {workflows}' ) ] );
		$other->drop_tables();
	}

	public function test_without_the_extension_the_site_stays_up_and_says_how_to_install_it(): void {
		$fpm    = Fpm::start( $this->site, Stack::without_extension() );
		$cookie = $this->site->evaluate( 'return AUTH_COOKIE . "=" . rawurlencode( wp_generate_auth_cookie( 1, time() + 600 ) );' );

		$this->assertStringContainsString( 'Hello world!', $fpm->get( '/index.php' ) );
		$this->assertTrue( $fpm->evaluate( 'do_action( "queuety_cron_process" ); return true;' ) );

		$advice = 'make install|extension=';
		$notice = "/class=.notice.{0,600}($advice)/s";
		$this->assertMatchesRegularExpression( $notice, $fpm->get( '/wp-admin/tools.php', [ 'HTTP_COOKIE' => $cookie ] ) );
		$this->assertDoesNotMatchRegularExpression( $notice, $this->fpm->get( '/wp-admin/tools.php', [ 'HTTP_COOKIE' => $cookie ] ) );

		$plain = $this->site->using( Stack::without_extension() );
		$this->assert_command_fails( $advice, $plain->start( 'queuety', 'work', '--workers=2' ) );
		$this->assert_command_fails( $advice, $plain->start( 'queuety', 'workflow', 'status', 1 ) );
	}
}

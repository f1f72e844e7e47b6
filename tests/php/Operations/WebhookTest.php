<?php

declare(strict_types=1);

namespace QueuetyTests\Operations;

use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Docs\Page;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class WebhookTest extends TestCase {
	public function test_the_commands_add_list_and_remove(): void {
		$this->assertSame( "This site has no webhooks. Add one with `wp queuety webhook add`.\n", $this->site->wp( 'queuety', 'webhook', 'list' ) );
		$added  = $this->site->wp( 'queuety', 'webhook', 'add', 'job.buried', "https://hooks.invalid/a?b='c'" );
		$secret = Queuety::webhook_notifier()->secret( 1 );
		$this->assertStringStartsWith( "Success: Each 'job.buried' will be posted to that URL, as webhook #1.\n", $added );
		$this->assertStringEndsWith( "signed with this secret: $secret\n", $added );
		$this->assertSame( "$secret\n", $this->site->wp( 'queuety', 'webhook', 'secret', 1 ) );
		$this->assert_command_fails( 'No webhook has the id 2', $this->site->start( 'queuety', 'webhook', 'secret', 2 ) );

		$rows = $this->site->json( 'queuety', 'webhook', 'list' );
		$this->assertSame( [ 'id', 'event', 'url', 'created_at' ], array_keys( $rows[0] ) );
		$this->assertSame( [ 1, 'job.buried', "https://hooks.invalid/a?b='c'" ], array_slice( array_values( $rows[0] ), 0, 3 ) );

		$this->assertSame( "Success: Nothing more will be posted for webhook #1.\n", $this->site->wp( 'queuety', 'webhook', 'remove', 1 ) );
		$this->assert_command_fails( 'No webhook has the id 1', $this->site->start( 'queuety', 'webhook', 'remove', 1 ) );
	}

	public function test_a_bad_event_or_url_is_refused(): void {
		$register = Queuety::webhook_notifier()->register( ... );
		$this->assert_throws( InvalidArgumentException::class, 'job\.done.*job\.buried', static fn () => $register( 'job.done', 'https://hooks.invalid' ) );
		$long = 'https://hooks.invalid/' . str_repeat( 'a', 3000 );
		foreach ( [ '', 'hooks.invalid', 'ftp://hooks.invalid', 'https://', "https://hooks.invalid/\r\nA: b", $long ] as $url ) {
			$this->assert_throws( InvalidArgumentException::class, 'URL', static fn () => $register( 'job.buried', $url ) );
		}
		$this->assertSame( [], Queuety::webhook_notifier()->list() );
	}

	public function test_flush_posts_each_outcome_once_and_no_delivery_causes_another(): void {
		$this->hook( '/ok', 'job.completed', 'job.failed', 'job.buried', 'workflow.failed' );
		$good = Queuety::dispatch( Chore::class )->id();
		$flow = $this->workflow( RetriesAtOnce::class )->max_attempts( 2 )->dispatch();

		$this->assertSame( "Success: Jobs run: 3.\n", $this->site->wp( 'queuety', 'flush' ) );

		$posts = array_column( Journal::data( '/ok' ), null, 'event' );
		$step  = [ 'job_id' => $this->jobs_of( $flow )[0]['id'], 'handler' => RetriesAtOnce::class ];
		$this->assertCount( 4, Journal::calls( '/ok' ) );
		$this->assertSame( [ 'job_id' => $good, 'handler' => Chore::class, 'queue' => 'default' ], array_slice( $posts['job.completed']['data'], 0, 3 ) );
		$this->assertSame( $step + [ 'queue' => 'default', 'attempt' => 1, 'error_message' => 'boom', 'workflow_id' => $flow ], $posts['job.failed']['data'] );
		$this->assertSame( $step + [ 'queue' => 'default', 'error_message' => 'boom', 'workflow_id' => $flow ], $posts['job.buried']['data'] );
		$this->assertSame( [ 'workflow_id' => $flow ] + $step + [ 'error_message' => 'boom', 'name' => 'test' ], $posts['workflow.failed']['data'] );
		$this->assertSame( [ 'POST', 'application/json' ], [ $posts['job.buried']['method'], $posts['job.buried']['headers']['Content-Type'] ] );
		$this->assertMatchesRegularExpression( '/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/', $posts['job.buried']['timestamp'] );
		$this->assertSame( 0, $this->waiting() );
	}

	public function test_outcomes_of_a_request_and_of_the_clock_are_stored_and_wp_cron_posts_them(): void {
		$this->hook( '/ok', 'workflow.cancelled', 'workflow.failed', 'workflow.deadline_exceeded' );
		$cancelled = $this->workflow()->wait_for_signal( 'go' )->dispatch();
		$waiter    = $this->workflow()->wait_for_workflow( $cancelled )->dispatch();
		$late      = $this->workflow()->delay( hours: 1 )->must_complete_within( hours: 1 )->dispatch();
		$this->db->run( "UPDATE {workflows} SET deadline_at = UTC_TIMESTAMP() - INTERVAL 1 MINUTE WHERE id = $late" );

		Queuety::cancel_workflow( $cancelled );
		$this->assertSame( [ 2, 1 ], [ $this->waiting(), Queuety::stats()['pending'] ] );
		$this->fpm->evaluate( 'do_action( "queuety_cron_process" );' );

		$posts = array_map( static fn ( array $post ) => $post['data']['workflow_id'], array_column( Journal::data( '/ok' ), null, 'event' ) );
		$this->assertEquals( [ 'workflow.cancelled' => $cancelled, 'workflow.failed' => $waiter, 'workflow.deadline_exceeded' => $late ], $posts );
	}

	public function test_wp_cron_posts_even_if_its_queue_never_runs_dry(): void {
		$this->hook( '/ok', 'job.completed' );
		$this->dispatch_many( 40, $this->workflow( Sleeps::class ), [ 'seconds' => 0.1 ] );

		$this->fpm->evaluate( 'set_time_limit( 4 ); do_action( "queuety_cron_process" );' );

		$this->assertGreaterThan( 0, $this->count_workflows( 'running' ) );
		$this->assertNotEmpty( Journal::calls( '/ok' ) );
	}

	public function test_a_failed_delivery_is_retried_under_the_same_id_until_its_attempts_are_spent(): void {
		$this->hook( '/broken', 'job.completed', 'job.failed', 'job.buried' );
		Queuety::dispatch( Chore::class )->id();
		$first = $this->site->start( 'queuety', 'flush' );
		$first->finish();
		$this->assertStringContainsString( 'to webhook #1 failed on attempt 1: The endpoint answered with status 503.', $first->stderr() );
		$this->assertSame( 1, $this->waiting() );

		$this->db->run( "UPDATE {jobs} SET available_at = UTC_TIMESTAMP(), attempts = max_attempts - 1 WHERE kind = 'webhook'" );
		$this->site->wp( 'queuety', 'flush' );

		$ids = array_column( array_column( Journal::data( '/broken' ), 'headers' ), 'X-Queuety-Delivery' );
		$this->assertGreaterThan( 1, count( $ids ) );
		$this->assertCount( 1, array_unique( $ids ) );
		$signed_ids = array_column( array_column( Journal::data( '/broken' ), 'headers' ), 'webhook-id' );
		$this->assertSame( array_fill( 0, count( $ids ), $signed_ids[0] ), $signed_ids );
		$this->assertSame( [ 0, 0 ], [ $this->waiting(), $this->count_jobs( 'buried' ) ] );
	}

	public function test_an_endpoint_that_hangs_holds_up_neither_jobs_nor_other_endpoints(): void {
		$this->hook( '/hangs', 'job.completed' );
		$this->hook( '/ok', 'workflow.completed' );
		$supervisor = $this->work();
		Queuety::dispatch( Chore::class )->id();
		Journal::await( '/hangs' );
		$couriers = $this->db->column( "SELECT pid FROM {workers} WHERE queues = ''" );

		$this->await_status( $this->workflow( Second::class )->dispatch(), 'completed' );

		$this->assertSame( 0, $this->db->value( "SELECT COUNT(*) FROM {logs} WHERE kind = 'webhook' AND event = 'failed'" ) );
		$this->assertNotEmpty( $couriers );
		$this->assertNotContains( Journal::await( 'Second' )->pid, $couriers );
		Journal::await( '/ok', seconds: 30 );
		Gate::open( 'endpoint' );
		$this->assertSame( 0, $supervisor->signal( SIGTERM )->exit_code() );
	}

	public function test_a_running_worker_heeds_a_new_webhook_and_its_courier_leaves_when_idle(): void {
		$this->site->define( [ 'QUEUETY_WORKER_POOL_IDLE_GRACE' => 2 ] );
		$endpoint   = ( new Endpoint() )->open_to( $this->site );
		$supervisor = $this->work();

		Queuety::webhook_notifier()->register( 'job.completed', "$endpoint->url/ok" );
		Queuety::dispatch( Chore::class )->id();

		Journal::await( '/ok' );
		Wait::until( fn () => 1 === count( $this->workers_of( $supervisor ) ), 'the courier to leave' );
		$this->assertSame( 0, $this->waiting() );
	}

	public function test_the_safe_http_api_keeps_a_delivery_from_a_local_address(): void {
		$endpoint = ( new Endpoint() )->open_to( $this->site, trusted: false );
		Queuety::webhook_notifier()->register( 'job.completed', "$endpoint->url/secret" );
		Queuety::dispatch( Chore::class )->id();

		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ 'Chore' ], Journal::names() );
		$this->assertSame( 'A valid URL was not provided.', $this->db->value( "SELECT error_message FROM {logs} WHERE kind = 'webhook'" ) );
	}

	public function test_a_removed_webhook_gets_nothing_more(): void {
		$this->hook( '/ok', 'job.completed' );
		Queuety::dispatch( Chore::class )->id();
		$this->flush();
		$this->assertSame( 1, $this->waiting() );

		Queuety::webhook_notifier()->remove( 1 );
		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ [ 'Chore' ], 0 ], [ Journal::names(), $this->waiting() ] );
	}

	public function test_the_manuals_receiver_accepts_a_delivery_only_with_its_secret_and_body(): void {
		preg_match_all( Page::BLOCK, file_get_contents( Stack::project( 'docs/webhooks-and-actions.md' ) ), $blocks );
		require_once Scratch::file( '<?php ' . current( preg_grep( '/function is_from_queuety/', $blocks[1] ) ), '.php' );
		$this->hook( '/ok', 'job.completed', 'job.buried' );
		// As a webhook from before version 0.2.
		$this->db->run( "UPDATE {webhooks} SET secret = '' WHERE id = 1" );
		Queuety::dispatch( Chore::class )->id();

		$this->site->wp( 'queuety', 'flush' );

		[ 'headers' => $headers, 'body' => $body ] = Journal::data( '/ok' )[0];
		[ $secret, $other ] = array_map( Queuety::webhook_notifier()->secret( ... ), [ 1, 2 ] );
		$this->assertTrue( is_from_queuety( $secret, $headers, $body ) );
		$this->assertFalse( is_from_queuety( $other, $headers, $body ) );
		$this->assertFalse( is_from_queuety( $secret, $headers, "$body " ) );
		$this->assertFalse( is_from_queuety( $secret, [], $body ) );
	}

	public function test_processes_that_need_a_missing_secret_at_once_agree_on_it(): void {
		Queuety::webhook_notifier()->register( 'job.buried', 'https://hooks.invalid' );
		$this->db->run( "UPDATE {webhooks} SET secret = ''", 'BEGIN', 'SELECT id FROM {webhooks} FOR UPDATE' );
		$askers  = array_map( fn () => $this->standalone( 'echo Queuety::webhook_notifier()->secret( 1 );' ), [ 1, 2 ] );
		$blocked = "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'UPDATE % SET secret%'";
		Wait::until( fn () => 2 === $this->db->value( $blocked ), 'both to offer a secret' );
		$this->db->run( 'COMMIT' );

		$secrets = array_map( static fn ( $asker ) => $asker->finish(), $askers );
		$this->assertMatchesRegularExpression( '~^whsec_[A-Za-z0-9+/]{43}=$~', $secrets[0] );
		$this->assertSame( array_fill( 0, 2, $this->db->value( 'SELECT secret FROM {webhooks}' ) ), $secrets );
	}

	private function hook( string $path, string ...$events ): void {
		$endpoint = ( new Endpoint() )->open_to( $this->site );
		array_map( static fn ( string $event ) => Queuety::webhook_notifier()->register( $event, $endpoint->url . $path ), $events );
	}

	private function waiting(): int {
		return $this->db->value( "SELECT COUNT(*) FROM {jobs} WHERE kind = 'webhook'" );
	}
}

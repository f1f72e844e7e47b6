<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Health\Chore;
use QueuetyTests\Support\Gate;

final class ActionsTest extends AdminTestCase {
	public function test_an_action_needs_a_post_a_nonce_and_the_capability(): void {
		$id     = $this->workflow( First::class )->dispatch();
		$cancel = [ 'single' => "workflow:cancel:$id", 'queuety_nonce' => $this->nonce() ];

		$this->request( $cancel );
		$this->assertSame( 403, $this->request( [], [ 'queuety_nonce' => null ] + $cancel )[0] );
		$this->assertSame( 403, $this->request( [], [ 'queuety_nonce' => 'abcdef1234' ] + $cancel )[0] );

		$user = $this->fpm->evaluate( 'return wp_insert_user( [ "user_login" => uniqid(), "user_pass" => uniqid(), "role" => "administrator" ] );' );

		$this->cookie            = $this->log_in( (string) $user );
		$cancel['queuety_nonce'] = $this->nonce();
		$this->fpm->evaluate( "get_userdata( $user )->set_role( 'editor' );" );
		$this->assertSame( [ 403, 403 ], [ $this->request( [] )[0], $this->request( [], $cancel )[0] ] );
		$this->assert_status( 'running', $id );

		$this->fpm->evaluate( "get_userdata( $user )->set_role( 'administrator' );" );
		$this->request( [], $cancel );
		$this->assert_status( 'cancelled', $id );
	}

	public function test_workflows_are_steered_in_bulk_and_each_refusal_is_named(): void {
		$failed = $this->workflow( Throws::class )->max_attempts( 1 )->must_complete_within( hours: 1 )->dispatch();
		$this->flush();
		$running = $this->workflow( First::class )->must_complete_within( hours: 1 )->dispatch();
		$bulk    = fn ( string $verb, array $more = [] ) => $this->post( [ 'action' => "workflow:$verb", 'targets' => [ $failed, $running ] ] + $more );
		$both    = fn () => [ $this->status_of( $failed ), $this->status_of( $running ) ];

		$this->assertSame( "Pause: done for 1 of 2.\nWorkflow $failed is not running, so it was not paused.", $bulk( 'pause' ) );
		$this->assertSame( [ 'failed', 'paused' ], $both() );
		$bulk( 'retry' );
		$this->assertSame( [ 'running', 'paused' ], $both() );
		$bulk( 'resume' );
		$this->assertSame( [ 'running', 'running' ], $both() );

		$deadline = fn () => Queuety::workflow_status( $running )->deadline_at->getTimestamp();
		$before   = $deadline();
		$this->assertStringContainsString( 'above zero', $bulk( 'extend', [ 'amount' => -1, 'unit' => 60 ] ) );
		$this->assertStringContainsString( '100 years', $bulk( 'extend', [ 'amount' => PHP_INT_MAX, 'unit' => 86400 ] ) );
		$bulk( 'extend', [ 'amount' => 2, 'unit' => 3600 ] );
		$this->assertSame( $before + 7200, $deadline() );

		$this->assertStringContainsString( 'Choose an action', $bulk( 'explode' ) );
		$this->assertSame( 'Cancel: done for 2 of 2.', $bulk( 'cancel' ) );
		$this->assertSame( [ 'cancelled', 'cancelled' ], $both() );
	}

	public function test_an_answer_reaches_only_the_question_that_the_page_showed(): void {
		$twice   = Queuety::workflow( 'a' )->wait_for_decision( name: 'one' )->wait_for_decision( result_key: 'second', name: 'two' )->dispatch();
		$not_yet = $this->workflow( First::class )->wait_for_approval()->dispatch();
		$picky   = Queuety::workflow( 'a' )->wait_for_approval( match_payload: [ 'level' => 2 ] )->dispatch();
		$targets = fn () => $this->find( '//input[@name="targets[]"]/@value', [ 'tab' => 'workflows' ] );
		$approve = [ 'action' => 'workflow:approve', 'targets' => $targets() ];

		$this->assertStringContainsString( 'done for 1 of 3', $this->post( $approve ) );
		$this->assertStringContainsString( 'done for 0 of 3', $this->post( $approve ) );
		$this->post( [ 'action' => 'workflow:reject', 'targets' => $targets() ] );
		$this->flush();

		$this->assertSame( [ 'approved', 'rejected' ], array_column( $this->state_of( $twice ), 'outcome' ) );
		$this->assert_status( 'waiting_for_signal', $not_yet );
		$this->assertSame( 0, $this->db->value( "SELECT COUNT(*) FROM {signals} WHERE workflow_id IN ($not_yet, $picky)" ) );
	}

	public function test_jobs_batches_and_queues_have_their_actions(): void {
		$buried = Queuety::dispatch( Chore::class, [ 'fails' => true ] )->max_attempts( 1 )->id();
		$this->flush();
		[ $early, $unwanted ] = Queuety::batch( array_fill( 0, 2, [ 'handler' => Chore::class, 'delay' => 600 ] ) );
		$batch                = Queuety::create_batch( [ [ 'handler' => Chore::class, 'queue' => 'a:b' ] ] )->dispatch()->id;

		Gate::open( 'fixed' );
		foreach ( [ "job:retry:$buried", "job:hurry:$early", "job:cancel:$unwanted", "batch:cancel:$batch", 'queue:pause:a:b' ] as $action ) {
			$this->assertStringContainsString( 'done for 1 of 1', $this->post( [ 'single' => $action ] ) );
		}
		$this->flush();

		$this->assertStringContainsString( 'not run again', $this->post( [ 'action' => '-1', 'action2' => 'job:retry', 'targets' => [ $early ] ] ) );
		$this->assertSame( [ 'completed', 'completed', 'buried', 'buried' ], $this->db->column( 'SELECT status FROM {jobs} ORDER BY id' ) );
		$this->assertTrue( Queuety::is_paused( 'a:b' ) );
		$this->post( [ 'single' => $this->find( '//button[.="Resume"]/@value' )[0] ] );
		$this->assertFalse( Queuety::is_paused( 'a:b' ) );
	}
}

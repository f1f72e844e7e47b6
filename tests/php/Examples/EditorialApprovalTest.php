<?php

declare(strict_types=1);

namespace QueuetyTests\Examples;

use Queuety\Queuety;
use QueuetyTests\Support\Journal;

final class EditorialApprovalTest extends ExampleTestCase {
	protected const EXAMPLE = 'editorial-approval';

	public function test_a_post_is_rejected_revised_and_then_published(): void {
		$id   = $this->site->evaluate( 'return QueuetyExamples\EditorialApproval\start_sample();' );
		$post = $this->state_of( $id )['post_id'];

		$this->site->wp( 'queuety', 'workflow', 'reject', $id, '--data={"note":"Shorter, please."}' );
		$this->drain();
		$this->assertSame( 'draft', $this->post_status( $post ) );
		$this->site->wp( 'post', 'update', $post, '--post_status=pending' );
		$this->drain();
		$this->assertSame( 'await_editor', Queuety::workflow_status( $id )->current_step_name );
		Queuety::approve_workflow( $id );
		$this->drain();

		$this->assert_status( 'completed', $id );
		$this->assertSame( 'publish', $this->post_status( $post ) );
		$this->assertSame( [ 'Please review', 'Please revise', 'Please review' ], preg_replace( '/:.*/', '', $this->mail_subjects() ) );
		$this->assertSame( 'Shorter, please.', Journal::data( 'mail' )[1]['message'] );
		$this->site->wp( 'post', 'delete', $post, '--force' );
	}

	public function test_silence_is_escalated_three_times_and_then_fails_the_workflow(): void {
		$id = $this->site->evaluate( 'return QueuetyExamples\EditorialApproval\start_sample( seconds_to_decide: 1 );' );

		$this->work();
		$this->await_status( $id, 'failed' );

		$this->assertStringContainsString( 'Nobody has reviewed', $this->error_of( $id ) );
		$this->assertSame( [ 'Please review', ...array_fill( 0, 3, 'Review overdue' ) ], preg_replace( '/:.*/', '', $this->mail_subjects() ) );
		$this->assertSame( 'pending', $this->post_status( $this->state_of( $id )['post_id'] ) );
	}

	private function post_status( int $post ): string {
		return $this->db->value( 'SELECT post_status FROM wp_posts WHERE ID = ?', $post );
	}
}

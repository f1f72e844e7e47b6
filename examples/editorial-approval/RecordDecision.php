<?php

declare(strict_types=1);

namespace QueuetyExamples\EditorialApproval;

/** Sends an approved post on to be published, and a rejected one back to its author. */
final class RecordDecision {
	/**
	 * @param array{post_id: int, decision: array{outcome: string, data: array{note?: string}}} $state
	 * @return array{approved: bool, _next_step?: string}
	 */
	public function handle( array $state ): array {
		if ( 'approved' === $state['decision']['outcome'] ) {
			return [ 'approved' => true, '_next_step' => 'publish' ];
		}

		$post = get_post( $state['post_id'] );
		wp_update_post( [ 'ID' => $post->ID, 'post_status' => 'draft' ] );
		wp_mail(
			get_the_author_meta( 'user_email', (int) $post->post_author ),
			"Please revise: $post->post_title",
			$state['decision']['data']['note'] ?? 'The editor left no note.'
		);
		return [ 'approved' => false ];
	}
}

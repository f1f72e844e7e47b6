<?php

declare(strict_types=1);

namespace QueuetyExamples\EditorialApproval;

final class RequestReview {
	/**
	 * @param array{post_id: int} $state
	 * @return array{}
	 */
	public function handle( array $state ): array {
		wp_mail( get_option( 'admin_email' ), 'Please review: ' . get_the_title( $state['post_id'] ), get_permalink( $state['post_id'] ) );
		return [];
	}
}

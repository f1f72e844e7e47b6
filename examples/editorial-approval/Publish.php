<?php

declare(strict_types=1);

namespace QueuetyExamples\EditorialApproval;

final class Publish {
	/**
	 * @param array{post_id: int} $state
	 * @return array{url: string}
	 */
	public function handle( array $state ): array {
		wp_update_post( [ 'ID' => $state['post_id'], 'post_status' => 'publish' ] );
		delete_post_meta( $state['post_id'], WORKFLOW_META );
		return [ 'url' => get_permalink( $state['post_id'] ) ];
	}
}

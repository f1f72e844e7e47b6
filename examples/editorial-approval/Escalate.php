<?php

declare(strict_types=1);

namespace QueuetyExamples\EditorialApproval;

/** Raises the alarm and goes back to waiting. After a few times it fails the workflow. */
final class Escalate {
	private const MOST = 3;

	/**
	 * @param array{post_id: int, escalations: int} $state
	 * @return array{escalations: int, _next_step: string}
	 */
	public function handle( array $state ): array {
		if ( $state['escalations'] >= self::MOST ) {
			throw new \RuntimeException( "Nobody has reviewed post {$state['post_id']}." );
		}

		wp_mail( get_option( 'admin_email' ), 'Review overdue: ' . get_the_title( $state['post_id'] ), get_permalink( $state['post_id'] ) );
		return [ 'escalations' => $state['escalations'] + 1, '_next_step' => 'await_editor' ];
	}

	/** @return array<string, int> */
	public function config(): array {
		return [ 'max_attempts' => 1 ];
	}
}

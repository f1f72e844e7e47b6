<?php
/**
 * Plugin Name: Queuety example: editorial approval
 * Description: Sends a post between its author and an editor until it is approved, and escalates when nobody answers.
 *
 * From the project's folder, after `make site`:
 *
 *     scripts/with-site.sh examples/try.sh editorial-approval
 *
 * On a site where this plugin is active and `wp queuety work` runs:
 *
 *     wp eval 'echo QueuetyExamples\EditorialApproval\start_sample();'
 *     wp queuety workflow reject <id> --data='{"note":"Shorter, please."}'
 *     wp post update <post id> --post_status=pending
 *     wp queuety workflow approve <id>
 */

declare(strict_types=1);

namespace QueuetyExamples\EditorialApproval;

use Queuety\Queuety;

const WORKFLOW_META = '_approval_workflow';

require_once __DIR__ . '/RequestReview.php';
require_once __DIR__ . '/RecordDecision.php';
require_once __DIR__ . '/Escalate.php';
require_once __DIR__ . '/Publish.php';

add_action(
	'draft_to_pending',
	static function ( \WP_Post $post ): void {
		$workflow = (int) get_post_meta( $post->ID, WORKFLOW_META, true );
		if ( $workflow > 0 ) {
			Queuety::signal( $workflow, 'resubmitted' );
		}
	}
);

/** Puts a pending post up for review, and returns the workflow's id. */
function start( int $post_id, int $seconds_to_decide ): int {
	$workflow = Queuety::workflow( 'editorial_approval' )
		->then( RequestReview::class, 'request_review' )
		->wait_for_decision( name: 'await_editor' )->or_time_out( $seconds_to_decide, go_to: 'escalate' )
		->then( RecordDecision::class, 'record_decision' )
		->wait_for_signal( 'resubmitted', step_name: 'await_author' )->or_time_out( days: 30 )
		->repeat_until( 'request_review', 'approved', max_iterations: 5 )
		->then( Escalate::class, 'escalate' )
		->then( Publish::class, 'publish' )
		->dispatch( [ 'post_id' => $post_id, 'escalations' => 0 ] );

	update_post_meta( $post_id, WORKFLOW_META, $workflow );
	return $workflow;
}

/** Writes a post, and puts it up for review. */
function start_sample( int $seconds_to_decide = 2 * DAY_IN_SECONDS ): int {
	$post = [ 'post_title' => 'How to brew sencha', 'post_content' => 'Let the water cool first.', 'post_status' => 'pending', 'post_author' => 1 ];
	return start( wp_insert_post( $post ), $seconds_to_decide );
}

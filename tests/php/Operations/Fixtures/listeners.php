<?php
/**
 * Records each outcome action with what another connection can see by then. The gate `listener` makes it throw.
 */

declare(strict_types=1);

use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

$outcomes = [ 'job_completed', 'job_failed', 'job_buried', 'workflow_completed', 'workflow_failed', 'workflow_cancelled', 'workflow_deadline_exceeded' ];
foreach ( $outcomes as $outcome ) {
	$listener = static function ( int $id, array $data ) use ( $outcome ): void {
		global $wpdb;
		$table = $wpdb->prefix . QUEUETY_TABLE_PREFIX . strtok( $outcome, '_' ) . 's';
		Journal::record( $outcome, [ 'id' => $id, 'status' => $wpdb->get_var( "SELECT status FROM $table WHERE id = $id" ) ] + $data );
		if ( Gate::is_open( 'listener' ) ) {
			throw new LogicException( 'the listener is broken' );
		}
	};
	add_action( "queuety_$outcome", $listener, 10, 2 );
}

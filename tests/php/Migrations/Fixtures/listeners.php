<?php
/**
 * Records the action and the webhook of the format-1 rows. It answers the webhook itself, so no request is sent.
 */

declare(strict_types=1);

use QueuetyTests\Support\Journal;

add_action( 'queuety_job_buried', static fn ( int $id, array $data ) => Journal::record( $data['queue'], 'action' ), 10, 2 );

add_filter(
	'pre_http_request',
	static function ( mixed $answer, array $request, string $url ): array {
		[ 'event' => $event, 'data' => $data ] = json_decode( $request['body'], true );
		Journal::record( $data['queue'], "$event to $url" );
		return [ 'response' => [ 'code' => 204 ] ];
	},
	99,
	3
);

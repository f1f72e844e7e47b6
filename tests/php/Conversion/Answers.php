<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use Queuety\Enums\LogEvent;
use Queuety\Queuety;

/** What the API says of the `Scenes`, as plain arrays. It runs on Queuety 0.22 too. */
final class Answers {
	public static function about( array $ids ): array {
		$answers = [];
		$added   = array_flip( [ 'error_message', 'deadline_at', 'owed_compensations', 'failed_compensations' ] );
		foreach ( $ids['workflows'] as $scene => $id ) {
			$answers["$scene status"]    = array_diff_key( get_object_vars( Queuety::workflow_status( $id ) ), $added );
			$answers["$scene timeline"]  = Queuety::workflow_timeline( $id );
			$answers["$scene states"]    = array_map( static fn ( int $step ) => Queuety::workflow_state_at( $id, $step ), [ 0, 1, 2 ] );
			$answers["$scene log"]       = Queuety::logger()->for_workflow( $id );
			$answers["$scene artifacts"] = Queuety::workflow_artifacts( $id, true );
		}
		foreach ( [ 'machine', 'machine_acting' ] as $scene ) {
			$id                         = $ids['others'][ $scene ];
			$events                     = Queuety::machine_timeline( $id );
			$answers["$scene status"]   = Queuety::machine_status( $id );
			$answers["$scene timeline"] = $events;
			$answers["$scene states"]   = array_map( static fn ( $event ) => Queuety::machine_state_at( $id, $event['id'] ), $events );
		}
		$answers['batch']    = Queuety::find_batch( $ids['others']['batch'] );
		$answers['buried']   = Queuety::buried( 'jobs' );
		$answers['job log']  = Queuety::logger()->for_job( $ids['others']['buried'] );
		$answers['started']  = array_column( Queuety::logger()->for_event( LogEvent::Started ), 'id' );
		$answers['schedule'] = Queuety::scheduler()->list()[0];
		return json_decode( json_encode( $answers ), true );
	}
}

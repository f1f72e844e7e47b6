<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Buttons;
use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\Queuety;
use Queuety\WordPress\Format;

/** One job. */
final class Job {
	private const MOST_LOG_ENTRIES = 150;

	public static function html( int $id ): Html {
		/* translators: %d: a job's id. */
		$job   = Queuety::find_job( $id ) ?? throw new \RuntimeException( sprintf( __( 'No job has the id %d. It may have been deleted.', 'queuety' ), $id ) );
		$now   = Overview::now();
		$due   = Format::micros( $job->available_at );
		$facts = [
			__( 'Queue', 'queuety' )     => Widgets::link( [ 'tab' => 'jobs', 'queue' => $job->queue ], $job->queue ),
			__( 'Attempts', 'queuety' )  => "$job->attempts / $job->max_attempts",
			__( 'Created', 'queuety' )   => Widgets::moment( Format::micros( $job->created_at ), $now ),
			__( 'Due', 'queuety' )       => Widgets::moment( $due, $now ),
			__( 'Workflow', 'queuety' )  => Widgets::link_to( 'workflows', $job->workflow_id ),
			__( 'Batch', 'queuety' )     => null === $job->batch_id ? null : Widgets::link( [ 'tab' => 'jobs', 'batch' => $job->batch_id ], "#$job->batch_id" ),
			__( 'Waits for', 'queuety' ) => Widgets::link_to( 'jobs', $job->depends_on ),
		];

		$buttons = Buttons::form( self::buttons( $id, $job->status->value, $due > $now, 'button' ) );
		$data    = static fn ( string $title, array $data ): Html => Widgets::card( $title, null, Widgets::code( Format::json( (object) $data ) ) );
		return Html::join(
			Widgets::heading( $job->handler, $id, $job->status->value, $buttons, Widgets::facts( $facts ), $job->error_message ),
			self::attempts( $id, $now ),
			$data( __( 'Payload', 'queuety' ), $job->payload ),
			null === $job->heartbeat_data ? null : $data( __( 'Progress', 'queuety' ), $job->heartbeat_data )
		);
	}

	public static function buttons( int $id, string $status, bool $is_early, string $class ): Html {
		$actions = match ( $status ) {
			'pending'          => $is_early ? [ 'job:hurry', 'job:cancel' ] : [ 'job:cancel' ],
			'processing'       => [ 'job:cancel' ],
			'failed', 'buried' => [ 'job:retry' ],
			default            => [],
		};
		$button  = static fn ( string $action ): Html => Buttons::button( $action, $id, "#$id", $class );
		return Html::tag( 'span', 'queuety-buttons', ...array_map( $button, $actions ) );
	}

	private static function attempts( int $id, int $now ): Html {
		$rows = [];
		foreach ( Queuety::logger()->query( job_id: $id, limit: self::MOST_LOG_ENTRIES, newest_first: true ) as $entry ) {
			if ( ! in_array( $entry['event'], [ 'completed', 'failed', 'buried' ], true ) ) {
				continue;
			}
			$class  = Html::tag( 'summary', [], $entry['error_class'] ?? __( 'Trace', 'queuety' ) );
			$trace  = null === $entry['error_trace'] ? null : Html::tag( 'details', [], $class, Widgets::code( (string) $entry['error_trace'] ) );
			$rows[] = [
				$entry['attempt'],
				Widgets::badge( ...Timeline::outcome( $entry['event'] ) ),
				Widgets::moment( Format::micros( (string) $entry['created_at'] ), $now ),
				Format::duration( 1000 * (int) $entry['duration_ms'] ),
				Html::join( $entry['error_message'], $trace ),
			];
		}
		$headings = [ __( 'Attempt', 'queuety' ), __( 'Outcome', 'queuety' ), __( 'Ended', 'queuety' ), __( 'Took', 'queuety' ), __( 'Error', 'queuety' ) ];
		return Widgets::card( __( 'Attempts', 'queuety' ), null, Widgets::table( $headings, $rows, __( 'No attempt has ended yet.', 'queuety' ) ) );
	}
}

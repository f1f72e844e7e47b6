<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/**
 * What a workflow did and when, as bars on one axis with its deadline.
 *
 * @phpstan-import-type Detail from Overview
 * @phpstan-import-type Stretch from Overview
 */
final class Timeline {
	private const MOST_ROWS = 200;

	/** A deadline further off than so many times the run's length would squeeze the bars, so it is drawn at the edge. */
	private const FURTHEST = 4;

	/** @var list<Stretch> */
	private readonly array $stretches;
	private readonly int $start;
	private readonly int $length;
	private readonly ?int $deadline;

	/** @param Detail $detail */
	public function __construct( private readonly array $detail, private readonly int $now ) {
		$flow            = $detail['summary'];
		$this->stretches = array_slice( $detail['timeline'], -self::MOST_ROWS );
		$this->deadline  = $flow['clock_stopped'] ? null : $flow['deadline_at'];
		$this->start     = min( array_column( $this->stretches, 'began' ) ?: [ $flow['started_at'] ] );

		$ends = array_map( static fn ( array $stretch ): int => $stretch['ended'] ?? $now, $this->stretches );
		$run  = max( [ $flow['ended_at'] ?? $now, ...$ends ] ) - $this->start;
		$due  = ( $this->deadline ?? $this->start ) - $this->start;

		$this->length = max( 1000, (int) ( 1.04 * ( $due > self::FURTHEST * $run ? $run : max( $run, $due ) ) ) );
	}

	public function html(): Html {
		$rows = array_map( $this->row( ... ), $this->stretches );
		if ( null !== $this->deadline ) {
			$rows[] = $this->deadline_row( $this->deadline );
		}
		/* translators: %s: a duration. */
		$axis     = sprintf( __( 'Over %s', 'queuety' ), Format::duration( $this->length ) );
		$headings = [ __( 'What', 'queuety' ), __( 'Outcome', 'queuety' ), __( 'At', 'queuety' ), __( 'Took', 'queuety' ), $axis ];
		$is_cut   = $this->detail['timeline_is_cut'] || count( $this->detail['timeline'] ) > self::MOST_ROWS;
		return Html::join(
			$is_cut ? Widgets::note( __( 'Only the latest entries are shown.', 'queuety' ) ) : null,
			Html::tag( 'div', 'queuety-timeline', Widgets::table( $headings, $rows, __( 'Its log is empty.', 'queuety' ) ) )
		);
	}

	/**
	 * @param Stretch $stretch
	 * @return list<Html|string|null>
	 */
	private function row( array $stretch ): array {
		[ $status, $outcome ] = self::outcome( $stretch['event'] );

		$took    = ( $stretch['ended'] ?? $this->now ) - $stretch['began'];
		$is_span = null !== $stretch['kind'] || $took > 0;
		$place   = sprintf( 'inset-inline-start:%.2F%%;width:%.2F%%', $this->percent( $stretch['began'] - $this->start ), $this->percent( $took ) );
		$colour  = 'wait_ended' === $stretch['event'] || 'delay' === $stretch['kind'] ? 'waiting_for_signal' : $status;
		return [
			Html::join( $this->subject( $stretch ), 'workflow_deadline_exceeded' === $stretch['event'] ? null : Widgets::error( $stretch['error'] ) ),
			Widgets::badge( $status, $outcome ),
			$this->clock( $stretch['began'] ),
			$is_span ? Format::duration( $took ) : null,
			$this->track( Html::tag( 'span', [ 'class' => ( $is_span ? 'queuety-span' : 'queuety-point' ) . " is-$colour", 'style' => $place ] ) ),
		];
	}

	/** @return list<Html|null> */
	private function deadline_row( int $deadline ): array {
		$when  = null === $this->detail['summary']['ended_at'] ? Format::distance( $deadline, $this->now ) : Format::time( $deadline );
		$track = $this->track( Html::tag( 'span', 'queuety-due', $when ) );
		return [ Html::tag( 'strong', 'is-bad', __( 'Deadline', 'queuety' ) ), null, $this->clock( $deadline ), null, $track ];
	}

	/** @param Stretch $stretch */
	private function subject( array $stretch ): Html {
		if ( str_starts_with( $stretch['event'], 'workflow_' ) ) {
			return Html::join( __( 'Workflow', 'queuety' ) );
		}
		$step = array_column( $this->detail['steps'], null, 'index' )[ $stretch['step'] ?? -1 ] ?? null;
		$own  = in_array( $stretch['kind'], [ 'branch', 'reducer', 'alert', 'undo' ], true );
		$name = Html::tag( 'strong', [], null === $step || $own ? $stretch['handler'] : Steps::title( $step ) );
		$more = match ( true ) {
			/* translators: %s: a number of items. */
			$stretch['count'] > 1 => sprintf( _n( '%s item', '%s items', $stretch['count'], 'queuety' ), number_format_i18n( $stretch['count'] ) ),
			/* translators: %d: an attempt's number. */
			( $stretch['attempt'] ?? 0 ) > 1 => sprintf( __( 'attempt %d', 'queuety' ), $stretch['attempt'] ),
			'undo' === $stretch['kind'] => __( 'clean-up', 'queuety' ),
			'step_completed' === $stretch['event'] => __( 'end of the step', 'queuety' ),
			default => null,
		};
		$has_screen = null !== $stretch['job_id'] && ! in_array( $stretch['kind'], [ 'alert', 'undo' ], true );
		return Html::join(
			$has_screen ? Widgets::link( [ 'tab' => 'jobs', 'id' => $stretch['job_id'] ], $name ) : $name,
			' ',
			Html::tag( 'span', 'queuety-id', $more )
		);
	}

	private function track( Html $content ): Html {
		$at   = null === $this->deadline ? null : $this->percent( $this->deadline - $this->start );
		$line = null === $at ? null : Html::tag( 'span', $at >= 100 ? 'queuety-deadline is-beyond' : 'queuety-deadline' );
		return Html::tag( 'div', [ 'class' => 'queuety-track', 'style' => null === $at ? null : sprintf( '--deadline:%.2F%%', $at ) ], $line, $content );
	}

	private function percent( int $micros ): float {
		return max( 0.0, min( 100.0, 100.0 * $micros / $this->length ) );
	}

	private function clock( int $time ): Html {
		$text = Format::time( $time, 'Ymd' ) === Format::time( $this->start, 'Ymd' ) ? Format::clock( $time ) : Format::time( $time );
		return Html::tag( 'time', [ 'datetime' => Format::time( $time, 'c' ), 'title' => Format::time( $time ) ], $text );
	}

	/** @return array{string, string} The status whose colour it has, and its name. */
	public static function outcome( string $event ): array {
		return match ( $event ) {
			'started'                    => [ 'running', __( 'Running', 'queuety' ) ],
			'failed', 'workflow_failed'  => [ 'failed', __( 'Failed', 'queuety' ) ],
			'buried'                     => [ 'failed', __( 'Gave up', 'queuety' ) ],
			'wait_began'                 => [ 'waiting_for_signal', __( 'Waiting', 'queuety' ) ],
			'wait_ended'                 => [ 'completed', __( 'Wait over', 'queuety' ) ],
			'workflow_started'           => [ 'idle', __( 'Started', 'queuety' ) ],
			'workflow_paused'            => [ 'paused', __( 'Paused', 'queuety' ) ],
			'workflow_resumed'           => [ 'idle', __( 'Resumed', 'queuety' ) ],
			'workflow_cancelled'         => [ 'cancelled', __( 'Cancelled', 'queuety' ) ],
			'workflow_rewound'           => [ 'idle', __( 'Rewound', 'queuety' ) ],
			'workflow_forked'            => [ 'idle', __( 'Forked', 'queuety' ) ],
			'workflow_deadline_exceeded' => [ 'failed', __( 'Deadline exceeded', 'queuety' ) ],
			'completed', 'workflow_completed', 'step_completed', 'items_joined', 'callback_completed' => [ 'completed', __( 'Completed', 'queuety' ) ],
			default                      => [ 'idle', $event ],
		};
	}
}

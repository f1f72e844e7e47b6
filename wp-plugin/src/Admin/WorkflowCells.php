<?php

declare(strict_types=1);

namespace Queuety\Admin;

use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/**
 * How a workflow shows wherever it is listed.
 *
 * @phpstan-import-type Summary from Overview
 */
final class WorkflowCells {
	/** @param Summary $flow */
	public function __construct( private readonly array $flow, private readonly int $now ) {}

	public function title(): Html {
		return Widgets::title( 'workflows', $this->flow['id'], $this->flow['name'] );
	}

	public function status(): Html {
		return Widgets::badge( $this->flow['status'] );
	}

	public function progress(): Html {
		[ 'step' => $step, 'total_steps' => $total, 'step_title' => $title ] = $this->flow;
		/* translators: 1: a step's number, 2: how many steps there are. */
		$position = sprintf( __( '%1$d of %2$d', 'queuety' ), min( $step + 1, $total ), $total );
		$meter    = Widgets::meter( $step / max( 1, $total ), $this->flow['status'] );
		return Html::join( $meter, Widgets::detail( $position . ( null === $title ? '' : " · $title" ) ) );
	}

	public function deadline(): Html {
		[ 'deadline_at' => $deadline, 'started_at' => $start ] = $this->flow;
		if ( null === $deadline || null !== $this->flow['ended_at'] ) {
			return Html::tag( 'span', 'queuety-detail', null === $deadline ? '—' : Format::time( $deadline ) );
		}
		if ( $this->flow['clock_stopped'] ) {
			return Html::join( __( 'Clock stopped', 'queuety' ) );
		}
		$used = ( $this->now - $start ) / max( 1, $deadline - $start );
		return Html::tag( 'span', $used >= 1 ? 'is-bad' : ( $used > 0.75 ? 'is-close' : '' ), Widgets::moment( $deadline, $this->now ) );
	}

	/** What an action is aimed at. */
	public function target(): string {
		return "{$this->flow['id']}@{$this->flow['visit']}";
	}

	/** All but the extension, which needs fields of its own. */
	public function buttons( string $class = 'button-link' ): Html {
		$button = fn ( string $verb ): Html => $this->button( $verb, $class );
		return Html::tag( 'span', 'queuety-buttons', ...array_map( $button, array_values( array_diff( $this->flow['actions'], [ 'extend' ] ) ) ) );
	}

	public function button( string $verb, string $class ): Html {
		$class = 'button' === $class && in_array( $verb, [ 'approve', 'retry', 'resume' ], true ) ? 'button button-primary' : $class;
		return Buttons::button( "workflow:$verb", $this->target(), "{$this->flow['name']} #{$this->flow['id']}", $class );
	}
}

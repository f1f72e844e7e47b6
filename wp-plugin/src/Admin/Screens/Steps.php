<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/**
 * A workflow's steps, drawn as linked boxes.
 *
 * @phpstan-import-type Detail from Overview
 * @phpstan-import-type DrawnStep from Overview
 */
final class Steps {
	private const MOST_SUBJECTS = 6;

	/** @param Detail $detail */
	public static function html( array $detail ): Html {
		$flow  = $detail['summary'];
		$ran   = array_flip( array_filter( array_column( $detail['timeline'], 'step' ), is_int( ... ) ) );
		$boxes = [];
		foreach ( $detail['steps'] as $step ) {
			$is_current = $step['index'] === $flow['step'] && 'completed' !== $flow['status'];
			// A jump leaves no entry for the steps that it passes. What lies before the first entry was purged or cut off.
			$has_run = isset( $ran[ $step['index'] ] ) || $step['index'] < min( [ $flow['step'], ...array_keys( $ran ) ] );
			$boxes[] = self::box( $step, $is_current ? $flow['status'] : ( $has_run ? 'completed' : 'idle' ), $is_current );
		}
		/* translators: 1: how many steps are shown, 2: how many there are. */
		$part = sprintf( __( 'These are the %1$d nearest the current one, of %2$d steps.', 'queuety' ), count( $boxes ), $flow['total_steps'] );
		return Html::join( Html::tag( 'ol', 'queuety-steps', ...$boxes ), count( $boxes ) < $flow['total_steps'] ? Widgets::note( $part ) : null );
	}

	/** @param DrawnStep $step */
	public static function title( array $step ): string {
		return '' === $step['title'] ? self::kind( $step['kind'] )[1] : $step['title'];
	}

	/** @param DrawnStep $step */
	private static function box( array $step, string $status, bool $is_current ): Html {
		[ $icon, $kind ] = self::kind( $step['kind'] );

		$short    = static fn ( string $class ): string => substr( (string) strrchr( "\\$class", '\\' ), 1 );
		$subjects = array_diff( array_map( $short, $step['subjects'] ), [ $step['title'] ] );
		$lines    = [
			...array_slice( $subjects, 0, self::MOST_SUBJECTS ),
			count( $subjects ) > self::MOST_SUBJECTS ? '…' : null,
			null === $step['seconds'] ? null : Format::duration( $step['seconds'] * Format::SECOND ),
			/* translators: %s: a class. */
			null === $step['compensation'] ? null : sprintf( __( 'Undo: %s', 'queuety' ), $short( $step['compensation'] ) ),
		];
		$said     = 'completed' === $status ? Html::tag( 'span', 'screen-reader-text', __( 'Completed', 'queuety' ) ) : null;
		/* translators: %d: a step's number. */
		$number = sprintf( __( 'Step %d', 'queuety' ), $step['index'] + 1 );
		return Html::tag(
			'li',
			[ 'class' => "is-$status", 'aria-current' => $is_current ? 'step' : null ],
			Html::tag( 'span', [ 'class' => 'queuety-node dashicons dashicons-' . ( null === $said ? $icon : 'yes' ), 'aria-hidden' => 'true' ] ),
			Widgets::detail( '' === $step['title'] || 'single' === $step['kind'] ? $number : "$number · $kind" ),
			Html::tag( 'strong', [ 'title' => implode( ', ', $step['subjects'] ) ?: null ], self::title( $step ) ),
			Html::join( ...array_map( static fn ( ?string $line ): ?Html => Widgets::detail( $line ), $lines ) ),
			$is_current ? Widgets::badge( $status ) : $said
		);
	}

	/** @return array{string, string} Its icon and its name. */
	private static function kind( string $kind ): array {
		return match ( $kind ) {
			'parallel'           => [ 'networking', __( 'In parallel', 'queuety' ) ],
			'for_each'           => [ 'list-view', __( 'For each', 'queuety' ) ],
			'repeat'             => [ 'controls-repeat', __( 'Repeat from', 'queuety' ) ],
			'delay'              => [ 'clock', __( 'Delay', 'queuety' ) ],
			'wait_for_signal'    => [ 'bell', __( 'Signal', 'queuety' ) ],
			'wait_for_workflows' => [ 'hourglass', __( 'Wait for workflows', 'queuety' ) ],
			'run_workflow'       => [ 'migrate', __( 'Child workflow', 'queuety' ) ],
			'start_workflows'    => [ 'share', __( 'Start workflows', 'queuety' ) ],
			default              => [ 'controls-play', __( 'Step', 'queuety' ) ],
		};
	}
}

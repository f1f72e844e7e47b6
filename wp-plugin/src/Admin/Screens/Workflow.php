<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Buttons;
use Queuety\Admin\Html;
use Queuety\Admin\Request;
use Queuety\Admin\Widgets;
use Queuety\Admin\WorkflowCells;
use Queuety\Health\Checks;
use Queuety\Internal\Overview;
use Queuety\Queuety;
use Queuety\WordPress\Format;

/**
 * One workflow.
 *
 * @phpstan-import-type Detail from Overview
 */
final class Workflow {
	/** Decoding a larger state could exhaust the request's memory. */
	private const LARGEST_STATE_BYTES = 1 << 20;

	private const MOST_ARTIFACTS = 200;

	public static function html( int $id ): Html {
		/* translators: %d: a workflow's id. */
		$detail = Overview::workflow( $id )
			?? throw new \RuntimeException( sprintf( __( 'No workflow has the id %d. It may have been deleted.', 'queuety' ), $id ) );
		$now    = Overview::now();
		$jobs   = Widgets::link( [ 'tab' => 'jobs', 'workflow' => $id ], __( 'Its jobs', 'queuety' ) );
		return Html::join(
			self::heading( $detail, $now ),
			Widgets::card( __( 'Steps', 'queuety' ), null, Steps::html( $detail ) ),
			Widgets::card( __( 'Timeline', 'queuety' ), $jobs, ( new Timeline( $detail, $now ) )->html() ),
			Html::tag( 'div', 'queuety-columns', self::state( $id, $detail['state_bytes'] ), self::artifacts( $id, $now ) )
		);
	}

	/** @param Detail $detail */
	private static function heading( array $detail, int $now ): Html {
		$flow  = $detail['summary'];
		$cells = new WorkflowCells( $flow, $now );
		// A form of its own, so that Enter in its field presses no other button.
		$extension = in_array( 'extend', $flow['actions'], true ) ? Buttons::form( Buttons::extension_fields(), $cells->button( 'extend', 'button' ) ) : null;
		$facts     = [
			__( 'Started', 'queuety' )         => Widgets::moment( $flow['started_at'], $now ),
			__( 'Ended', 'queuety' )           => null === $flow['ended_at'] ? null : Widgets::moment( $flow['ended_at'], $now ),
			__( 'Deadline', 'queuety' )        => null === $flow['deadline_at'] ? null : $cells->deadline(),
			__( 'Step', 'queuety' )            => $cells->progress(),
			__( 'Parent', 'queuety' )          => Widgets::link_to( 'workflows', $flow['parent_id'] ),
			__( 'Child', 'queuety' )           => Widgets::link_to( 'workflows', $detail['child_id'] ),
			__( 'Idempotency key', 'queuety' ) => $flow['key'],
		];
		$buttons   = Html::tag( 'div', 'queuety-buttons', $extension, Buttons::form( $cells->buttons( 'button' ) ) );
		return Widgets::heading( $flow['name'], $flow['id'], $flow['status'], $buttons, Widgets::facts( $facts ), $flow['error'] );
	}

	private static function state( int $id, int $bytes ): Html {
		$size = (string) size_format( $bytes );
		/* translators: %s: a command. */
		$hint = sprintf( __( 'It is too large for this page. "%s" prints it.', 'queuety' ), Checks::command( "workflow status $id" ) );
		return Widgets::card(
			__( 'State', 'queuety' ),
			Widgets::detail( $size ),
			$bytes > self::LARGEST_STATE_BYTES ? Widgets::note( $hint ) : Widgets::code( Format::json( (object) Queuety::workflow_status( $id )?->state ) )
		);
	}

	private static function artifacts( int $id, int $now ): Html {
		/** @var list<array{key: string, kind: string, step_index: int|null, updated_at: string}> $all */
		$all  = Queuety::workflow_artifacts( $id );
		$key  = Request::text( 'artifact' );
		$rows = [];
		foreach ( array_slice( $all, 0, self::MOST_ARTIFACTS ) as $artifact ) {
			$rows[] = [
				Widgets::choice( Request::url_with( [ 'artifact' => $artifact['key'] ] ) . '#artifact', $artifact['key'] === $key, $artifact['key'] ),
				$artifact['kind'],
				null === $artifact['step_index'] ? '—' : $artifact['step_index'] + 1,
				Widgets::moment( Format::micros( $artifact['updated_at'] ), $now ),
			];
		}
		$headings = [ __( 'Key', 'queuety' ), __( 'Kind', 'queuety' ), __( 'Step', 'queuety' ), __( 'Updated', 'queuety' ) ];
		/* translators: 1: how many are shown, 2: how many there are. */
		$shown = count( $all ) > count( $rows ) ? sprintf( __( '%1$d of %2$d', 'queuety' ), count( $rows ), count( $all ) ) : null;
		return Widgets::card(
			__( 'Artifacts', 'queuety' ),
			Widgets::detail( $shown ),
			Widgets::table( $headings, $rows, __( 'It has no artifacts.', 'queuety' ) ),
			in_array( $key, array_column( $all, 'key' ), true ) ? self::artifact( $id, $key ) : null
		);
	}

	private static function artifact( int $id, string $key ): Html {
		/** @var scalar|array<array-key, mixed>|null $content */
		$content = Queuety::workflow_artifact( $id, $key )['content'] ?? null;
		return Html::tag( 'div', [ 'id' => 'artifact' ], Widgets::code( is_string( $content ) ? $content : Format::json( $content ) ) );
	}
}

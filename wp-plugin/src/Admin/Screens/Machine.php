<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Queuety;
use Queuety\WordPress\Format;

/** One state machine. */
final class Machine {
	public static function html( int $id ): Html {
		/* translators: %d: a state machine's id. */
		$machine = Queuety::machine_status( $id )
			?? throw new \RuntimeException( sprintf( __( 'No machine has the id %d. It may have been deleted.', 'queuety' ), $id ) );
		$facts   = [
			__( 'Current state', 'queuety' )   => $machine->current_state,
			__( 'Action', 'queuety' )          => $machine->current_action,
			__( 'Accepts', 'queuety' )         => implode( ', ', $machine->available_events ) ?: null,
			__( 'Version', 'queuety' )         => $machine->definition_version,
			__( 'Idempotency key', 'queuety' ) => $machine->idempotency_key,
		];
		return Html::join(
			Widgets::heading( $machine->name, $id, $machine->status->value, null, Widgets::facts( $facts ), $machine->error_message ),
			Widgets::card( __( 'State', 'queuety' ), null, Widgets::code( Format::json( (object) $machine->state ) ) )
		);
	}
}

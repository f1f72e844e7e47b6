<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Enums\StateMachineStatus;
use Queuety\Queuety;
use Queuety\StateMachineState;

final class MachineCommands {
	/**
	 * Lists state machines, the newest first.
	 *
	 * ## OPTIONS
	 *
	 * [--status=<status>]
	 * : Only those with this status.
	 *
	 * [--limit=<limit>]
	 * : How many to show. By default 50.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function list( Input $input ): void {
		$machines = Queuety::list_machines( $input->number( 'limit', 1 ) ?? 50, $input->choice( 'status', StateMachineStatus::class )?->value );
		Output::rows( $input->format(), $machines, [ 'id', 'name', 'status', 'current_state', 'definition_version', 'updated_at' ] );
	}

	/**
	 * Prints one machine: its state, its data and the events that it takes.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The machine's id.
	 *
	 * [--format=<format>]
	 * : table, json, csv or yaml.
	 */
	public function status( Input $input ): void {
		$machine = self::machine( $input );
		if ( 'table' !== $input->format() ) {
			/** @var array<string, mixed> $record */
			$record = array_replace( get_object_vars( $machine ), [ 'status' => $machine->status->value ] );
			Output::record( $input->format(), $record );
			return;
		}
		$fields = [
			'Machine' => "#$machine->machine_id $machine->name",
			'Status'  => $machine->status->value,
			'State'   => $machine->current_state,
			'Events'  => implode( ', ', $machine->available_events ),
			'Action'  => $machine->current_action,
			'Version' => $machine->definition_version,
			'Error'   => $machine->error_message,
			'Data'    => Output::json( $machine->state ),
		];
		Output::fields( $fields, 10 );
	}

	/**
	 * Sends an event to a waiting state machine.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The machine's id.
	 *
	 * <event>
	 * : What has happened, as given to `on()`.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 */
	public function event( Input $input ): void {
		Queuety::machine_event( $input->id(), $input->required( 1 ), $input->json( 'data' ) );
		\WP_CLI::success( Output::plain( "Event sent to machine #{$input->id()}, which is now in '" . self::machine( $input )->current_state . "'." ) );
	}

	/**
	 * Lists a state machine's events, the oldest first.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The machine's id.
	 *
	 * [--limit=<limit>]
	 * : How many to show. By default 100.
	 *
	 * [--offset=<offset>]
	 * : How many to skip.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function timeline( Input $input ): void {
		$events = Queuety::machine_timeline( self::machine( $input )->machine_id, $input->number( 'limit', 1 ) ?? 100, $input->number( 'offset' ) ?? 0 );
		Output::rows( $input->format(), $events, [ 'id', 'state_name', 'event', 'event_name', 'handler', 'duration_ms', 'error_message', 'created_at' ] );
	}

	private static function machine( Input $input ): StateMachineState {
		return Queuety::machine_status( $input->id() ) ?? throw new \RuntimeException( "No machine has the id {$input->id()}. See `wp queuety machine list`." );
	}
}

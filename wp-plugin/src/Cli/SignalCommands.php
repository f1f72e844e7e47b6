<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;

final class SignalCommands {
	/**
	 * Sends a signal, which is kept until a wait uses it.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * <name>
	 * : What the workflow waits for. Letter case matters.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 */
	public function signal( Input $input ): void {
		Queuety::signal( self::receiver( $input ), $input->required( 1 ), $input->json( 'data' ) );
		\WP_CLI::success( "Workflow #{$input->id()} has the signal '{$input->required( 1 )}'." );
	}

	/**
	 * Sends an approval.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 *
	 * [--signal=<name>]
	 * : The signal to send. By default, the one that the workflow takes for this.
	 *
	 * [--step=<name>]
	 * : Refuse unless the wait of this name is open.
	 */
	public function approve( Input $input ): void {
		Queuety::approve_workflow( self::receiver( $input ), $input->json( 'data' ), $input->text( 'signal' ) ?? 'approval', $input->text( 'step' ) );
		\WP_CLI::success( "Workflow #{$input->id()} has your approval." );
	}

	/**
	 * Sends a rejection.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 *
	 * [--signal=<name>]
	 * : The signal to send. By default, the one that the workflow takes for this.
	 *
	 * [--step=<name>]
	 * : Refuse unless the wait of this name is open.
	 */
	public function reject( Input $input ): void {
		Queuety::reject_workflow( self::receiver( $input ), $input->json( 'data' ), $input->text( 'signal' ) ?? 'rejected', $input->text( 'step' ) );
		\WP_CLI::success( "Workflow #{$input->id()} has your rejection." );
	}

	/**
	 * Sends input.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 *
	 * [--signal=<name>]
	 * : The signal to send. By default, the one that the workflow takes for this.
	 *
	 * [--step=<name>]
	 * : Refuse unless the wait of this name is open.
	 */
	public function input( Input $input ): void {
		Queuety::submit_workflow_input( self::receiver( $input ), $input->json( 'data' ), $input->text( 'signal' ) ?? 'input', $input->text( 'step' ) );
		\WP_CLI::success( "Workflow #{$input->id()} has your input." );
	}

	/** The API lets a webhook come twice. A person should hear that nothing will come of it. */
	private static function receiver( Input $input ): int {
		$flow = $input->workflow();
		if ( in_array( $flow->status, [ WorkflowStatus::Completed, WorkflowStatus::Cancelled ], true ) ) {
			throw new \RuntimeException( "Workflow $flow->workflow_id has ended as {$flow->status->value}, so it waits for no signal." );
		}
		return $flow->workflow_id;
	}
}

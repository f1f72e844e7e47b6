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
	 * : The workflow's id.
	 *
	 * <name>
	 * : The signal's name.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 */
	public function signal( Input $input ): void {
		Queuety::signal( self::receiver( $input ), $input->required( 1 ), $input->json( 'data' ) );
		\WP_CLI::success( "Signal sent to workflow #{$input->id()}." );
	}

	/**
	 * Sends an approval.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 *
	 * [--signal=<name>]
	 * : The signal to send. By default, the one that the workflow takes for this.
	 */
	public function approve( Input $input ): void {
		Queuety::approve_workflow( self::receiver( $input ), $input->json( 'data' ), $input->text( 'signal' ) ?? 'approval' );
		\WP_CLI::success( "Approval sent to workflow #{$input->id()}." );
	}

	/**
	 * Sends a rejection.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 *
	 * [--signal=<name>]
	 * : The signal to send. By default, the one that the workflow takes for this.
	 */
	public function reject( Input $input ): void {
		Queuety::reject_workflow( self::receiver( $input ), $input->json( 'data' ), $input->text( 'signal' ) ?? 'rejected' );
		\WP_CLI::success( "Rejection sent to workflow #{$input->id()}." );
	}

	/**
	 * Sends input.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * [--data=<json>]
	 * : A JSON object to send with it.
	 *
	 * [--signal=<name>]
	 * : The signal to send. By default, the one that the workflow takes for this.
	 */
	public function input( Input $input ): void {
		Queuety::submit_workflow_input( self::receiver( $input ), $input->json( 'data' ), $input->text( 'signal' ) ?? 'input' );
		\WP_CLI::success( "Input sent to workflow #{$input->id()}." );
	}

	/** The API lets a webhook come twice. A person should hear that nothing will come of it. */
	private static function receiver( Input $input ): int {
		$flow = $input->workflow();
		if ( in_array( $flow->status, [ WorkflowStatus::Completed, WorkflowStatus::Cancelled ], true ) ) {
			throw new \RuntimeException( "Workflow $flow->workflow_id is already {$flow->status->value}." );
		}
		return $flow->workflow_id;
	}
}

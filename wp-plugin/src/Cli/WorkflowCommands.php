<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;
use Queuety\WordPress\Format;
use Queuety\WorkflowState;

final class WorkflowCommands {
	/**
	 * Shows where a workflow stands.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * [--format=<format>]
	 * : table, json, csv or yaml.
	 */
	public function status( Input $input ): void {
		$flow     = $input->workflow();
		$deadline = Output::time( $flow->deadline_at );
		if ( 'table' !== $input->format() ) {
			Output::record( $input->format(), [ ...get_object_vars( $flow ), 'status' => $flow->status->value, 'deadline_at' => $deadline ] );
			return;
		}
		$json = static fn ( ?array $value ): ?string => null === $value ? null : Output::json( $value, 0 );
		Output::fields(
			[
				'Workflow'     => "$flow->name (#$flow->workflow_id)",
				'Status'       => $flow->status->value,
				'Step'         => "$flow->current_step/$flow->total_steps",
				'StepName'     => $flow->current_step_name,
				'Error'        => $flow->error_message,
				'Clean-up'     => $flow->owed_compensations ? Format::owed_clean_up( $flow ) : null,
				'Deadline'     => null === $deadline ? null : "$deadline UTC",
				'Version'      => $flow->definition_version,
				'Hash'         => $flow->definition_hash,
				'Key'          => $flow->idempotency_key,
				'Waiting'      => $flow->waiting_for ? "$flow->wait_type => " . implode( ', ', $flow->waiting_for ) : null,
				'WaitMode'     => $flow->wait_mode,
				'WaitInfo'     => $json( $flow->wait_details ),
				'Budget'       => $json( $flow->budget ),
				'Artifacts'    => $flow->artifact_count,
				'ArtifactKeys' => $flow->artifact_keys ? implode( ', ', $flow->artifact_keys ) : null,
			],
			10
		);
		if ( $flow->state ) {
			\WP_CLI::line( "State:\n" . Output::json( $flow->state ) );
		}
	}

	/**
	 * Lists the newest workflows.
	 *
	 * ## OPTIONS
	 *
	 * [--status=<status>]
	 * : Only those with this status, such as `failed`.
	 *
	 * [--limit=<limit>]
	 * : How many at most. By default 50.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml, count or ids.
	 */
	public function list( Input $input ): void {
		$flows = Queuety::list_workflows( $input->choice( 'status', WorkflowStatus::class )?->value, $input->number( 'limit', 1 ) ?? 50 );
		$row   = static fn ( WorkflowState $flow ): array => [
			'ID'       => $flow->workflow_id,
			'Name'     => $flow->name,
			'Version'  => $flow->definition_version ?? '-',
			'Hash'     => substr( $flow->definition_hash ?? '-', 0, 12 ),
			'Status'   => $flow->status->value,
			'Step'     => "$flow->current_step/$flow->total_steps",
			'StepName' => $flow->current_step_name ?? '-',
			'WaitMode' => $flow->wait_mode ?? '-',
			'Waiting'  => $flow->waiting_for ? "$flow->wait_type:" . implode( ',', $flow->waiting_for ) : '-',
		];
		Output::rows( $input->format(), array_map( $row, $flows ), [ 'ID', 'Name', 'Version', 'Hash', 'Status', 'Step', 'StepName', 'WaitMode', 'Waiting' ] );
	}

	/**
	 * Sets a failed workflow running again, from the step that failed.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function retry( Input $input ): void {
		Queuety::retry_workflow( $input->id() );
		\WP_CLI::success( "Workflow #{$input->id()} goes on from the step that failed." );
	}

	/**
	 * Gives a workflow's compensations that have failed their attempts again.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function retry_compensations( Input $input ): void {
		$count = Queuety::retry_compensations( $input->id() );
		\WP_CLI::success( "Compensations of workflow #{$input->id()} that a worker will now run again: $count." );
	}

	/**
	 * Forgets a workflow's compensations that have failed, once you have done their work by hand.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function dismiss_compensations( Input $input ): void {
		$count = Queuety::dismiss_compensations( $input->id() );
		\WP_CLI::success( "Compensations that workflow #{$input->id()} no longer owes: $count." );
	}

	/**
	 * Lets a workflow start no further step until it is resumed.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function pause( Input $input ): void {
		Queuety::pause_workflow( $input->id() );
		$flow = $input->workflow();
		if ( null !== $flow->wait_type ) {
			\WP_CLI::warning( "Workflow #$flow->workflow_id is {$flow->status->value}, so it was not paused." );
			return;
		}
		\WP_CLI::success( "Workflow #$flow->workflow_id starts no further step until you resume it." );
	}

	/**
	 * Lets a paused workflow go on.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function resume( Input $input ): void {
		Queuety::resume_workflow( $input->id() );
		\WP_CLI::success( "Workflow #{$input->id()} goes on from where it was paused." );
	}

	/**
	 * Ends a workflow, and runs its compensations and its cancel handler.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function cancel( Input $input ): void {
		if ( ! Queuety::cancel_workflow( $input->id() ) ) {
			\WP_CLI::warning( Output::plain( Format::owed_clean_up( $input->workflow() ) ) );
		}
		\WP_CLI::success( "Workflow #{$input->id()} has ended as cancelled, and runs no further step." );
	}

	/**
	 * Adds to a workflow's deadline. One that has passed is extended from now.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * [--seconds=<n>]
	 * : Seconds to add.
	 *
	 * [--minutes=<n>]
	 * : Minutes to add.
	 *
	 * [--hours=<n>]
	 * : Hours to add.
	 *
	 * [--days=<n>]
	 * : Days to add.
	 */
	public function extend_deadline( Input $input ): void {
		$part = static fn ( string $name ): int => $input->number( $name ) ?? 0;
		Queuety::extend_deadline( $input->id(), $part( 'seconds' ), $part( 'minutes' ), $part( 'hours' ), $part( 'days' ) );
		$deadline = (string) Output::time( $input->workflow()->deadline_at );
		\WP_CLI::success( "Workflow #{$input->id()} is now due at $deadline UTC." );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Internal\Runtime;
use Queuety\Queuety;

final class HistoryCommands {
	/**
	 * Lists a workflow's events, the oldest first.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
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
		$events = Queuety::workflow_timeline( $input->workflow()->workflow_id, $input->number( 'limit', 1 ) ?? 100, $input->number( 'offset' ) ?? 0 );
		$row    = static fn ( array $event ): array => [
			'ID'          => $event['id'],
			'Step'        => $event['step_index'],
			'Event'       => $event['event'],
			'Handler'     => $event['handler'],
			'Duration_ms' => $event['duration_ms'] ?? '-',
			'Error'       => $event['error_message'] ?? '',
			'Created_at'  => $event['created_at'],
		];
		Output::rows( $input->format(), array_map( $row, $events ), [ 'ID', 'Step', 'Event', 'Handler', 'Duration_ms', 'Error', 'Created_at' ] );
	}

	/**
	 * Prints the state that a step left, as JSON.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * <step>
	 * : The step's index, from 0.
	 */
	public function state_at( Input $input ): void {
		$step  = $input->step();
		$state = Queuety::workflow_state_at( $input->workflow()->workflow_id, $step );
		\WP_CLI::line( Output::json( $state ?? throw new \RuntimeException( "No recorded state found for workflow {$input->id()} at step $step." ) ) );
	}

	/**
	 * Restores the state that a step left, and goes on with the next step.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * <step>
	 * : The step's index, from 0.
	 */
	public function rewind( Input $input ): void {
		$step = $input->step();
		Queuety::rewind_workflow( $input->id(), $step );
		\WP_CLI::success( "Workflow #{$input->id()} rewound to step $step." );
	}

	/**
	 * Starts a copy of a workflow at its current step.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 */
	public function fork( Input $input ): void {
		$fork = Queuety::fork_workflow( $input->id() );
		\WP_CLI::success( "Workflow #{$input->id()} forked. New workflow ID: $fork." );
	}

	/**
	 * Prints a workflow with its history, as JSON.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * [--output=<file>]
	 * : Writes it to this file instead.
	 */
	public function export( Input $input ): void {
		$json = Output::json( Queuety::export_workflow( $input->id() ) );
		$file = $input->text( 'output' );
		if ( null === $file ) {
			\WP_CLI::line( $json );
			return;
		}
		if ( is_dir( $file ) || ! is_writable( file_exists( $file ) ? $file : dirname( $file ) ) || false === file_put_contents( $file, "$json\n" ) ) {
			throw new \RuntimeException( "Could not write to $file." );
		}
		\WP_CLI::success( "Workflow #{$input->id()} exported to $file." );
	}

	/**
	 * Makes a new workflow from an export.
	 *
	 * ## OPTIONS
	 *
	 * <file>
	 * : The exported file.
	 */
	public function replay( Input $input ): void {
		$file     = $input->required( 0 );
		$contents = is_readable( $file ) && ! is_dir( $file ) ? file_get_contents( $file ) : false;
		$id       = Runtime::replay_file( false === $contents ? throw new \RuntimeException( "File not found or not readable: $file" ) : $contents );
		\WP_CLI::success( "Workflow replayed. New workflow ID: $id." );
	}

	/**
	 * Lists a workflow's artifacts.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * [--limit=<limit>]
	 * : How many to show. By default all.
	 *
	 * [--with-content]
	 * : Shows their content too.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function artifacts( Input $input ): void {
		$content   = $input->flag( 'with-content' ) ? [ 'content' ] : [];
		$artifacts = Queuety::workflow_artifacts( $input->workflow()->workflow_id, [] !== $content );
		$columns   = [ 'key', 'kind', 'step_index', 'updated_at', ...$content ];
		Output::rows( $input->format(), array_slice( $artifacts, 0, $input->number( 'limit', 1 ) ), $columns );
	}

	/**
	 * Prints an artifact, as JSON.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The workflow's id.
	 *
	 * <key>
	 * : The artifact's key.
	 */
	public function artifact( Input $input ): void {
		$key      = $input->required( 1 );
		$artifact = Queuety::workflow_artifact( $input->workflow()->workflow_id, $key );
		\WP_CLI::line( Output::json( $artifact ?? throw new \RuntimeException( "Artifact '$key' not found for workflow {$input->id()}." ) ) );
	}
}

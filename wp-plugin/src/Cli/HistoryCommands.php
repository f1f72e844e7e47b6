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
	 * : Which workflow, by its number in `workflow list`.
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
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * <step>
	 * : The step's index, from 0.
	 */
	public function state_at( Input $input ): void {
		$step  = $input->step();
		$state = Queuety::workflow_state_at( $input->workflow()->workflow_id, $step )
			?? throw new \RuntimeException( "The history of workflow {$input->id()} has no end of step $step. Pick one that its timeline shows as completed." );
		\WP_CLI::line( Output::json( $state ) );
	}

	/**
	 * Restores the state that a step left, and goes on with the next step.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * <step>
	 * : The step's index, from 0.
	 */
	public function rewind( Input $input ): void {
		$step = $input->step();
		Queuety::rewind_workflow( $input->id(), $step );
		\WP_CLI::success( "Workflow #{$input->id()} is back at the end of step $step, and goes on from there." );
	}

	/**
	 * Starts a copy of a workflow at its current step.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
	 */
	public function fork( Input $input ): void {
		$fork = Queuety::fork_workflow( $input->id() );
		\WP_CLI::success( "The fork of #{$input->id()} is workflow #$fork." );
	}

	/**
	 * Prints a workflow with its history, as JSON.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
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
		\WP_CLI::success( "Wrote workflow #{$input->id()} to $file. `wp queuety workflow replay` reads that file." );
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
		$id       = Runtime::replay_file( false === $contents ? throw new \RuntimeException( "Could not read $file. Check its path and mode." ) : $contents );
		\WP_CLI::success( "The replay of $file is workflow #$id." );
	}

	/**
	 * Lists a workflow's artifacts.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which workflow, by its number in `workflow list`.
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
	 * : Which workflow, by its number in `workflow list`.
	 *
	 * <key>
	 * : The artifact's key.
	 */
	public function artifact( Input $input ): void {
		$key      = $input->required( 1 );
		$artifact = Queuety::workflow_artifact( $input->workflow()->workflow_id, $key )
			?? throw new \RuntimeException( "Workflow {$input->id()} has no artifact '$key'. See `wp queuety workflow artifacts {$input->id()}`." );
		\WP_CLI::line( Output::json( $artifact ) );
	}
}

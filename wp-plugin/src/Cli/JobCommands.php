<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Enums\JobStatus;
use Queuety\Enums\Priority;
use Queuety\Internal\Runtime;
use Queuety\Job;
use Queuety\Queuety;

final class JobCommands {
	/**
	 * Dispatches a job.
	 *
	 * ## OPTIONS
	 *
	 * <handler>
	 * : What to run: a registered name, or a class.
	 *
	 * [--payload=<json>]
	 * : What the handler gets, as JSON with keys.
	 *
	 * [--queue=<queue>]
	 * : By default the handler's, or `default`.
	 *
	 * [--priority=<priority>]
	 * : 0 to 3, or low, normal, high or urgent.
	 *
	 * [--delay=<seconds>]
	 * : How long it is to wait.
	 */
	public function dispatch( Input $input ): void {
		// Read first: a pending job is sent even if what comes after it throws.
		$queue    = $input->text( 'queue' );
		$priority = $input->choice( 'priority', Priority::class ) ?? Priority::Low;
		$delay    = $input->number( 'delay', PHP_INT_MIN ) ?? 0;

		$job = Queuety::dispatch( $input->required( 0 ), $input->json( 'payload' ) )->with_priority( $priority )->delay( $delay );
		$id  = ( null === $queue ? $job : $job->on_queue( $queue ) )->id();
		\WP_CLI::success( "The job is queued as #$id" );
	}

	/**
	 * Lists the newest jobs.
	 *
	 * ## OPTIONS
	 *
	 * [--queue=<queue>]
	 * : Only this queue.
	 *
	 * [--status=<status>]
	 * : pending, processing, completed or buried.
	 *
	 * [--limit=<limit>]
	 * : How many at most. By default 50.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function list( Input $input ): void {
		$jobs = Runtime::jobs( $input->text( 'queue' ), $input->choice( 'status', JobStatus::class )?->value, $input->number( 'limit', 1 ) ?? 50 );
		$row  = static fn ( Job $job ): array => [
			'id'         => $job->id,
			'queue'      => $job->queue,
			'handler'    => $job->handler,
			'status'     => $job->status->value,
			'attempts'   => $job->attempts,
			'priority'   => $job->priority->value,
			'created_at' => Output::time( $job->created_at ),
		];
		Output::rows( $input->format(), array_map( $row, $jobs ), [ 'id', 'queue', 'handler', 'status', 'attempts', 'priority', 'created_at' ] );
	}

	/**
	 * Shows a job with its payload and its log.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which job, by its number in `list`.
	 */
	public function inspect( Input $input ): void {
		$job = Queuety::find_job( $input->id() ) ?? throw new \RuntimeException( "No job has the id {$input->id()}. See `wp queuety list`." );
		\WP_CLI::line( "Job #$job->id" );
		Output::fields(
			[
				'Handler'      => $job->handler,
				'Queue'        => $job->queue,
				'Status'       => $job->status->value,
				'Priority'     => $job->priority->value,
				'Attempts'     => "$job->attempts/$job->max_attempts",
				'Created'      => Output::time( $job->created_at ),
				'Available at' => Output::time( $job->available_at ),
				'Reserved at'  => Output::time( $job->reserved_at ),
				'Completed at' => Output::time( $job->completed_at ),
				'Failed at'    => Output::time( $job->failed_at ),
				'Error'        => $job->error_message,
				'Workflow ID'  => $job->workflow_id,
				'Step index'   => $job->step_index,
				'Depends on'   => $job->depends_on,
				'Progress'     => null === $job->heartbeat_data ? null : Output::json( $job->heartbeat_data, 0 ),
			],
			14
		);
		\WP_CLI::line( "\nPayload:\n" . Output::json( $job->payload ) . "\n\nLog history:" );
		Output::rows( 'table', Queuety::logger()->for_job( $job->id ), [ 'id', 'event', 'attempt', 'duration_ms', 'error_message', 'created_at' ] );
	}

	/**
	 * Gives a job its attempts again.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which job, by its number in `list`.
	 */
	public function retry( Input $input ): void {
		Queuety::retry( $input->id() );
		\WP_CLI::success( "Job #{$input->id()} is due again, for the next free worker." );
	}

	/**
	 * Retries every buried job.
	 */
	public function retry_buried(): void {
		$count = Queuety::retry_buried();
		\WP_CLI::success( "Buried jobs put back in their queues: $count." );
	}

	/**
	 * Gives up on a job that is queued or running.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which job, by its number in `list`.
	 *
	 * [--reason=<text>]
	 * : Why, to be stored as its error.
	 */
	public function bury( Input $input ): void {
		Queuety::bury_job( $input->id(), ...array_filter( [ $input->text( 'reason' ) ], is_string( ... ) ) );
		\WP_CLI::success( "Job #{$input->id()} will not run, unless you call `wp queuety retry {$input->id()}`." );
	}

	/**
	 * Deletes a job.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : Which job, by its number in `list`.
	 */
	public function delete( Input $input ): void {
		Queuety::delete_job( $input->id() );
		\WP_CLI::success( "Job #{$input->id()} is gone for good." );
	}

	/**
	 * Deletes old completed jobs.
	 *
	 * ## OPTIONS
	 *
	 * [--older-than=<days>]
	 * : By default QUEUETY_RETENTION_DAYS.
	 */
	public function purge( Input $input ): void {
		$count = Queuety::purge( $input->number( 'older-than' ) );
		\WP_CLI::success( "Old completed jobs deleted: $count." );
	}

	/**
	 * Lists the handlers under a folder.
	 *
	 * ## OPTIONS
	 *
	 * <directory>
	 * : The folder.
	 *
	 * <namespace>
	 * : Its PSR-4 namespace.
	 *
	 * [--register]
	 * : Also register them, for this process.
	 */
	public function discover( Input $input ): void {
		$found = Runtime::discover( $input->required( 0 ), $input->required( 1 ) );
		if ( [] === $found ) {
			\WP_CLI::log( 'No handlers found. The namespace and each file\'s path must together name its class, as in PSR-4.' );
			return;
		}
		$rows = array_map( static fn ( array $row ): array => [ 'name' => $row['name'] ?? '(none)' ] + $row, $found );
		Output::rows( 'table', $rows, [ 'class', 'type', 'name' ] );
		if ( $input->flag( 'register' ) ) {
			$count = Queuety::discover_handlers( $input->required( 0 ), $input->required( 1 ) );
			\WP_CLI::success( "Handlers now known to this process: $count. For workers, call Queuety::discover_handlers() in a plugin." );
		}
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Enums\LogEvent;
use Queuety\Queuety;

final class LogCommands {
	/**
	 * Shows the log, or deletes its old entries.
	 *
	 * ## OPTIONS
	 *
	 * [<purge>]
	 * : The word `purge`, to delete entries instead of showing them.
	 *
	 * [--older-than=<days>]
	 * : Which entries to purge.
	 *
	 * [--job=<id>]
	 * : Only this job's entries.
	 *
	 * [--workflow=<id>]
	 * : Only this workflow's entries.
	 *
	 * [--handler=<name>]
	 * : Only this handler's entries.
	 *
	 * [--event=<event>]
	 * : Only entries of this event, such as `failed`.
	 *
	 * [--since=<datetime>]
	 * : Only entries from this time on, in UTC. With no other condition, the last 24 hours.
	 *
	 * [--limit=<n>]
	 * : How many entries at most. By default 50, or all of one job or workflow.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function log( Input $input ): void {
		if ( null !== $input->argument( 0 ) ) {
			self::purge( $input );
			return;
		}
		$job      = $input->id_option( 'job' );
		$workflow = $input->id_option( 'workflow' );
		$handler  = $input->text( 'handler' );
		$event    = $input->choice( 'event', LogEvent::class );
		$since    = $input->time( 'since' );
		$of_one   = null !== ( $job ?? $workflow );
		$by_kind  = ! $of_one && null !== ( $handler ?? $event );
		$recent   = ! $of_one && ! $by_kind && null === $since;

		$rows = Queuety::logger()->query(
			$job,
			$workflow,
			$handler,
			$event,
			$recent ? new \DateTimeImmutable( '-24 hours' ) : $since,
			$input->number( 'limit', 1 ) ?? ( $of_one ? null : 50 ),
			newest_first: $by_kind || $recent,
		);
		if ( ! $rows && null !== $workflow && null === Queuety::workflow_status( $workflow ) ) {
			throw new \RuntimeException( "No workflow has the id $workflow. See `wp queuety workflow list`." );
		}
		$columns = [ 'id', 'event', 'handler', 'job_id', 'workflow_id', 'step_index', 'attempt', 'duration_ms', 'created_at', 'error_message' ];
		Output::rows( $input->format(), $recent ? array_reverse( $rows ) : $rows, $columns );
	}

	private static function purge( Input $input ): void {
		if ( 'purge' !== $input->argument( 0 ) ) {
			throw new \InvalidArgumentException( "'{$input->required( 0 )}' is not a subcommand of log. The only one is purge." );
		}
		$days  = $input->number( 'older-than' ) ?? throw new \InvalidArgumentException( 'log purge needs --older-than=<days>.' );
		$count = Queuety::logger()->purge( $days );
		\WP_CLI::success( "Log entries deleted: $count. The last $days days are kept." );
	}
}

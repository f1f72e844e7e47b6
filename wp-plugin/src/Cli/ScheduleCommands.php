<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Queuety;
use Queuety\Schedule;

final class ScheduleCommands {
	/**
	 * Lists the schedules.
	 *
	 * ## OPTIONS
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function list( Input $input ): void {
		$row = static fn ( Schedule $schedule ): array => [
			'ID'         => $schedule->id,
			'Handler'    => $schedule->handler,
			'Expression' => $schedule->expression . ( null === $schedule->timezone ? '' : " ($schedule->timezone)" ),
			'Type'       => $schedule->expression_type->value,
			'Queue'      => $schedule->queue,
			'Enabled'    => $schedule->enabled ? 'yes' : 'no',
			'Last Run'   => Output::time( $schedule->last_run ) ?? '—',
			'Next Run'   => Output::time( $schedule->next_run ),
			'Name'       => $schedule->name ?? '',
		];
		$columns = [ 'ID', 'Handler', 'Expression', 'Type', 'Queue', 'Enabled', 'Last Run', 'Next Run', 'Name' ];
		Output::rows( $input->format(), array_map( $row, Queuety::scheduler()->list() ), $columns );
	}

	/**
	 * Adds a handler's schedule, or changes it.
	 *
	 * ## OPTIONS
	 *
	 * <handler>
	 * : What to run: a registered name, or a class.
	 *
	 * [--name=<name>]
	 * : Tells it apart from the handler's other schedules.
	 *
	 * [--every=<interval>]
	 * : Such as "20 minutes".
	 *
	 * [--cron=<expression>]
	 * : Five fields, such as "0 3 * * *".
	 *
	 * [--timezone=<zone>]
	 * : The zone that --cron follows. By default UTC.
	 *
	 * [--payload=<json>]
	 * : What the handler gets, as JSON with keys.
	 *
	 * [--queue=<queue>]
	 * : By default `default`.
	 */
	public function add( Input $input ): void {
		[ $every, $cron, $zone, $queue, $name ] = array_map( $input->text( ... ), [ 'every', 'cron', 'timezone', 'queue', 'name' ] );
		if ( ( null === $every ) === ( null === $cron ) ) {
			throw new \InvalidArgumentException( 'Say when it runs, with exactly one of --every and --cron.' );
		}
		$schedule = Queuety::schedule( $input->required( 0 ), $input->json( 'payload' ) )->on_queue( $queue ?? 'default' );
		$schedule = null === $every ? $schedule->cron( (string) $cron ) : $schedule->every( $every );
		$schedule = null === $name ? $schedule : $schedule->named( $name );
		$id       = ( null === $zone ? $schedule : $schedule->timezone( $zone ) )->id();
		\WP_CLI::success( "'{$input->required( 0 )}' now runs on schedule #$id. `wp queuety schedule list` shows when." );
	}

	/**
	 * Removes a handler's schedule.
	 *
	 * ## OPTIONS
	 *
	 * <handler>
	 * : The name or class that it was added with.
	 *
	 * [--name=<name>]
	 * : The schedule's name. Without it, the handler's unnamed schedule is removed.
	 */
	public function remove( Input $input ): void {
		$name  = $input->text( 'name' );
		$which = null === $name ? 'unnamed schedule' : "schedule named '$name'";
		if ( ! Queuety::scheduler()->remove( $input->required( 0 ), $name ) ) {
			throw new \RuntimeException( "'{$input->required( 0 )}' has no $which. See `wp queuety schedule list`." );
		}
		\WP_CLI::success( "'{$input->required( 0 )}' no longer runs on its $which." );
	}

	/**
	 * Dispatches the jobs of the schedules that are due.
	 */
	public function run(): void {
		$count = Queuety::scheduler()->tick();
		\WP_CLI::success( "Jobs queued by the schedules that were due: $count." );
	}
}

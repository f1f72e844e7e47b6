<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Health\Queues;
use Queuety\Internal\Overview;
use Queuety\Queuety;

final class QueueCommands {
	/**
	 * Counts jobs by status.
	 *
	 * ## OPTIONS
	 *
	 * [--queue=<queue>]
	 * : Only this queue.
	 *
	 * [--format=<format>]
	 * : table, json, csv or yaml.
	 */
	public function status( Input $input ): void {
		$row = [ 'Queue' => $input->text( 'queue' ) ?? 'all' ];
		foreach ( Queuety::stats( $input->text( 'queue' ) ) as $status => $count ) {
			$row[ ucfirst( $status ) ] = $count;
		}
		Output::rows( $input->format(), [ $row ], array_keys( $row ) );
	}

	/**
	 * Has workers leave a queue's jobs where they are.
	 *
	 * ## OPTIONS
	 *
	 * <queue>
	 * : Which queue, as given to `on_queue()`.
	 */
	public function pause( Input $input ): void {
		$queue = trim( $input->required( 0 ) );
		$known = array_column( Overview::queues( 1 ), 'name' );
		Queuety::pause( $queue );
		if ( ! Queues::is_among( $queue, $known ) ) {
			\WP_CLI::warning( "Queue '$queue' has no jobs and no workers. Is that its name?" );
		}
		\WP_CLI::success( "Workers take no jobs from '$queue' until you resume it." );
	}

	/**
	 * Lets workers serve a paused queue again.
	 *
	 * ## OPTIONS
	 *
	 * <queue>
	 * : Which queue, as given to `on_queue()`.
	 */
	public function resume( Input $input ): void {
		$queue = trim( $input->required( 0 ) );
		if ( ! Queuety::is_paused( $queue ) ) {
			\WP_CLI::warning( "Queue '$queue' was not paused." );
			return;
		}
		Queuety::resume( $queue );
		\WP_CLI::success( "Workers take jobs from '$queue' again." );
	}
}

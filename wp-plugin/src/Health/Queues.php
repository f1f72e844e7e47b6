<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Overview;
use Queuety\WordPress\Cron;
use Queuety\WordPress\Format;

/**
 * Finds the queues whose due jobs nobody takes.
 *
 * @phpstan-import-type QueueRow from Overview
 */
final class Queues {
	/** @return list<Finding> */
	public static function problems(): array {
		$findings = [];
		foreach ( Overview::queues( Format::MOST ) as $queue ) {
			if ( $queue['due'] > 0 && ( $queue['paused'] || 0 === $queue['workers'] ) ) {
				$findings[] = self::stuck_queue( $queue );
			}
		}
		return $findings;
	}

	/** @param QueueRow $queue */
	private static function stuck_queue( array $queue ): Finding {
		$waited  = Overview::now() - ( $queue['due_since'] ?? 0 );
		$backlog = sprintf(
			/* translators: 1: a number of jobs, 2: a duration. */
			_n( '%1$s job has been due for %2$s.', '%1$s jobs are due, the oldest for %2$s.', $queue['due'], 'queuety' ),
			Format::count( $queue['due'], $queue['counted_to'] ),
			Format::duration( $waited )
		);
		$name = 1 === preg_match( '/^\w[\w.:-]*$/D', $queue['name'] ) ? $queue['name'] : "'" . str_replace( "'", "'\\''", $queue['name'] ) . "'";
		if ( $queue['paused'] ) {
			return Finding::warning(
				/* translators: %s: a queue's name. */
				sprintf( __( 'The queue "%s" is paused.', 'queuety' ), $queue['name'] ) . " $backlog",
				/* translators: %s: a command. */
				sprintf( __( 'Resume it with "%s".', 'queuety' ), Checks::command( "resume $name" ) )
			);
		}
		/* translators: %s: a queue's name. */
		$cause = sprintf( __( 'The queue "%s" has no worker.', 'queuety' ), $queue['name'] ) . " $backlog";
		/* translators: %s: a command. */
		$fix = sprintf( __( 'Keep "%s" running.', 'queuety' ), Checks::command( "work --queue=$name" ) );
		return self::is_among( $queue['name'], Cron::queues() ) && Unattended::cron_may_come( $waited )
			? Finding::warning( $cause . ' ' . __( 'WP-Cron serves it only once a minute.', 'queuety' ), $fix )
			: Finding::fault( $cause, $fix );
	}

	/**
	 * Compares queue names as workers do. `strtolower()` knows only ASCII, and mbstring may be missing.
	 *
	 * @param list<string> $names
	 */
	public static function is_among( string $queue, array $names ): bool {
		$pattern = '/^' . preg_quote( $queue, '/' ) . '$/iuD';
		return [] !== array_filter( $names, static fn ( string $name ): bool => 1 === preg_match( $pattern, $name ) );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/** Finds work that no queue shows as due, and that waits because no worker lives. */
final class Unattended {
	/** WP-Cron comes once a minute, and only with a visitor. */
	private const CRON_PATIENCE_SECONDS = 300;

	/** @return list<Finding> */
	public static function problems(): array {
		$workers = Overview::workers();
		if ( in_array( true, array_column( $workers, 'alive' ), true ) ) {
			return [];
		}
		/* translators: %s: a command. */
		$fix  = sprintf( __( 'Keep "%s" running. A worker on any queue sees to this.', 'queuety' ), Checks::command( 'work' ) );
		$held = array_sum( array_map( count( ... ), array_column( $workers, 'jobs' ) ) );
		if ( 0 === $held ) {
			return self::overdue( $fix );
		}
		/* translators: %s: a number of jobs. */
		$cause = _n( 'No worker lives, and a lost one holds %s job.', 'No worker lives, and lost ones hold %s jobs.', $held, 'queuety' );
		return [ Finding::fault( sprintf( $cause, number_format_i18n( $held ) ), $fix ), ...self::overdue( $fix ) ];
	}

	/** Whether WP-Cron may still come for work that has been due for so many microseconds. */
	public static function cron_may_come( int $waited ): bool {
		$is_off = defined( 'DISABLE_WP_CRON' ) && ! in_array( constant( 'DISABLE_WP_CRON' ), [ false, 0, '', '0', null ], true );
		return ! $is_off && $waited < self::CRON_PATIENCE_SECONDS * Format::SECOND;
	}

	/** @return list<Finding> */
	private static function overdue( string $fix ): array {
		$causes   = [
			/* translators: %s: a duration. */
			'schedule' => __( 'No worker lives, and a schedule has been due for %s.', 'queuety' ),
			/* translators: %s: a duration. */
			'callback' => __( 'No worker lives, and a callback, a compensation or a webhook has been due for %s.', 'queuety' ),
			/* translators: %s: a duration. */
			'alarm'    => __( "No worker lives, and a wait's time-out or a deadline's warning has been due for %s.", 'queuety' ),
		];
		$findings = [];
		foreach ( array_filter( Overview::due_since() ) as $kind => $since ) {
			$waited     = Overview::now() - $since;
			$cause      = sprintf( $causes[ $kind ], Format::duration( $waited ) );
			$findings[] = self::cron_may_come( $waited )
				? Finding::warning( $cause . ' ' . __( 'WP-Cron serves it only once a minute.', 'queuety' ), $fix )
				: Finding::fault( $cause, $fix );
		}
		return $findings;
	}
}

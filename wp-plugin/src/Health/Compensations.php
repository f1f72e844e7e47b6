<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/** Finds the workflows whose work could not be undone. */
final class Compensations {
	private const MOST_NAMED = 5;

	/** @return list<Finding> */
	public static function problems(): array {
		$ids = Overview::failed_compensations();
		if ( [] === $ids ) {
			return [];
		}
		/* translators: %s: a list of ids. */
		$cause = _n( 'A compensation has failed for good in workflow %s.', 'Compensations have failed for good in workflows %s.', count( $ids ), 'queuety' );
		$retry = Checks::command( 'workflow retry-compensations ' . ( 1 === count( $ids ) ? $ids[0] : '<id>' ) );
		/* translators: %s: a command. */
		$fix = sprintf( __( 'Mend the cause that the log shows, and run "%s".', 'queuety' ), $retry );
		return [ Finding::fault( sprintf( $cause, Format::first_few( $ids, self::MOST_NAMED ) ), $fix ) ];
	}
}

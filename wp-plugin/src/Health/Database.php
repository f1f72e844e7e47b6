<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Overview;

/** Finds what would stop a worker on a database that can be reached. */
final class Database {
	/** @return list<Finding> */
	public static function problems(): array {
		// The trial would only stumble over the same damage.
		return self::damage() ?: self::trial();
	}

	/** @return list<Finding> One for each damaged table. */
	private static function damage(): array {
		$findings = [];
		foreach ( Overview::damage() as [ 'table' => $table, 'lacks' => $lacks, 'repair' => $repair ] ) {
			$findings[] = null === $repair ? self::lost( $table ) : Finding::fault(
				/* translators: 1: a table's name, 2: parts of its definition in SQL. */
				sprintf( __( 'The table %1$s differs from its definition. It lacks: %2$s.', 'queuety' ), $table, implode( '; ', $lacks ) ),
				/* translators: %s: an SQL statement. */
				sprintf( __( 'Restore it from a backup, or stop the workers and run: %s', 'queuety' ), $repair )
			);
		}
		return $findings;
	}

	private static function lost( string $table ): Finding {
		$command = "wp eval 'Queuety\\Queuety::ensure_schema();'" . ( is_main_site() ? '' : ' --url=' . home_url() );
		return Finding::fault(
			/* translators: %s: a table's name. */
			sprintf( __( 'The table %s is missing.', 'queuety' ), $table ),
			/* translators: 1: a table's name, 2: a command. */
			sprintf( __( 'Restore %1$s from a backup, or create it empty with "%2$s".', 'queuety' ), $table, $command )
		);
	}

	/** @return list<Finding> */
	private static function trial(): array {
		try {
			Overview::try_work();
			return [];
		} catch ( \RuntimeException $error ) {
			/* translators: %s: an error message. */
			$cause = sprintf( __( 'The database refuses what a worker does. %s', 'queuety' ), $error->getMessage() );
			$fix   = __(
				'Workers need a writable server, the privileges to read and change rows, SKIP LOCKED, and a binlog_format of ROW or MIXED.',
				'queuety'
			);
			return [ Finding::fault( $cause, $fix ) ];
		}
	}
}

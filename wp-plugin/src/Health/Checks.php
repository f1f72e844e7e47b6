<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Conversion;
use Queuety\Internal\Overview;
use Queuety\Internal\Runtime;
use Queuety\Queuety;
use Queuety\WordPress\Copy;
use Queuety\WordPress\Format;

/** The checks behind Site Health, `wp queuety doctor` and the admin page. */
final class Checks {
	/** @return array<string, string> Each check's subject, in the order in which they run. */
	public static function subjects(): array {
		return [
			'extension' => __( 'PHP extension', 'queuety' ),
			'settings'  => __( 'Settings', 'queuety' ),
			'database'  => __( 'Database', 'queuety' ),
			'migration' => __( 'Migration', 'queuety' ),
			'queues'    => __( 'Queues', 'queuety' ),
			'deadlines' => __( 'Deadlines', 'queuety' ),
			'tables'    => __( 'Table sizes', 'queuety' ),
		];
	}

	/**
	 * Leaves out the checks that an earlier fault makes impossible.
	 *
	 * @return array<string, list<Finding>>
	 */
	public static function run(): array {
		$results = [ 'extension' => Extension::check() ];
		if ( Severity::Ok !== Extension::check_here()->severity ) {
			return $results;
		}
		return $results + [ 'settings' => [ self::settings() ] ] + self::in_database();
	}

	private static function settings(): Finding {
		try {
			Runtime::check_settings();
			return Finding::ok( __( 'Workers can read the QUEUETY_ constants.', 'queuety' ) );
		} catch ( \InvalidArgumentException $error ) {
			return Finding::fault( $error->getMessage(), __( 'Correct it in wp-config.php. Until then, neither workers nor WP-Cron run jobs.', 'queuety' ) );
		}
	}

	/** @return array<string, list<Finding>> */
	private static function in_database(): array {
		$problems = [];
		try {
			$pending  = Conversion::is_pending();
			$problems = $pending || Runtime::is_migrating() ? [] : Database::problems();
			$results  = [
				'database'  => $problems ?: [ Finding::ok( __( 'The database is reachable, and of a supported version.', 'queuety' ) ) ],
				'migration' => [ self::migration( $pending ) ],
			];
			if ( ! $pending && Runtime::is_copy() ) {
				// The other checks would only say that work is waiting, and ask for a worker.
				return $results + [ 'queues' => [ Copy::finding() ] ];
			}
			return $pending ? $results : $results + [ 'queues' => self::queues(), 'deadlines' => [ self::deadlines() ], 'tables' => self::tables() ];
		} catch ( \RuntimeException | \InvalidArgumentException $error ) {
			$fix = __(
				'Check the DB_ and QUEUETY_ constants in wp-config.php, and that the server is MySQL 8.0.1, MariaDB 10.6 or later, set up as the message asks.',
				'queuety'
			);
			// A later check fails on a damaged table, and the damage is the better message.
			return [ 'database' => $problems ?: [ Finding::fault( $error->getMessage(), $fix ) ] ];
		}
	}

	/** @return list<Finding> */
	private static function queues(): array {
		$problems = [ ...Queues::problems(), ...Unattended::problems(), ...Classes::problems(), ...Compensations::problems() ];
		return $problems ?: [ Finding::ok( __( 'Every queue with due work has a worker.', 'queuety' ) ) ];
	}

	private static function migration( bool $pending ): Finding {
		if ( ! $pending && Runtime::is_migrating() ) {
			return Finding::warning(
				__( 'The tables are being migrated to a new format. Work is accepted, but no job starts until that is done.', 'queuety' ),
				/* translators: %s: a command. */
				sprintf( __( 'Restart the workers, or run "%s".', 'queuety' ), self::command( 'migrate' ) )
			);
		}
		if ( ! $pending ) {
			return Finding::ok( __( 'No migration is pending.', 'queuety' ) );
		}
		return Finding::fault(
			__( 'A migration is pending: the tables are still in the format of the PHP plugin Queuety 0.22.', 'queuety' ),
			/* translators: %s: a command. */
			sprintf( __( 'Stop its workers, and run "%s".', 'queuety' ), self::command( 'migrate' ) )
		);
	}

	private static function deadlines(): Finding {
		$count = Overview::overdue( Format::MOST );
		if ( 0 === $count ) {
			return Finding::ok( __( 'No running workflow is overdue.', 'queuety' ) );
		}
		return Finding::fault(
			sprintf(
				/* translators: %s: a number of workflows. */
				_n( '%s workflow is overdue, and no worker has expired it.', '%s workflows are overdue, and no worker has expired them.', $count, 'queuety' ),
				Format::count( $count )
			),
			/* translators: %s: a command. */
			sprintf( __( 'Keep "%s" running. A worker on any queue enforces all deadlines.', 'queuety' ), self::command( 'work' ) )
		);
	}

	/** @return list<Finding> */
	private static function tables(): array {
		$limit    = (int) apply_filters( 'queuety_large_table_bytes', 1 << 30 );
		$tables   = Overview::tables();
		$findings = [];
		foreach ( array_filter( $tables, static fn ( array $table ): bool => $table['bytes'] > $limit ) as $table ) {
			$setting = match ( $table['name'] ) {
				Queuety::connection()->table( 'queuety_jobs' ) => 'QUEUETY_RETENTION_DAYS',
				Queuety::connection()->table( 'queuety_logs' ) => 'QUEUETY_LOG_RETENTION_DAYS',
				default => 'QUEUETY_WORKFLOW_RETENTION_DAYS',
			};
			$findings[] = Finding::warning(
				sprintf(
					/* translators: 1: a table's name, 2: its size, 3: a number. */
					__( 'The table %1$s is large: %2$s in about %3$s rows.', 'queuety' ),
					$table['name'],
					(string) size_format( $table['bytes'], 1 ),
					number_format_i18n( $table['rows'] )
				),
				/* translators: %s: a constant's name. */
				sprintf( __( 'Set %s in wp-config.php to keep fewer days. OPTIMIZE TABLE then gives the space back.', 'queuety' ), $setting )
			);
		}
		$total = (string) size_format( array_sum( array_column( $tables, 'bytes' ) ), 1 );
		/* translators: %s: a size. */
		return $findings ?: [ Finding::ok( sprintf( __( 'The tables take %s.', 'queuety' ), $total ) ) ];
	}

	/** On a network, a command must name its site. */
	public static function command( string $arguments ): string {
		return 'wp ' . Queuety::cli_command() . " $arguments" . ( is_main_site() ? '' : ' --url=' . home_url() );
	}
}

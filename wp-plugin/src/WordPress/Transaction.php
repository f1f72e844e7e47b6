<?php

declare(strict_types=1);

namespace Queuety\WordPress;

/** The transaction on `$wpdb`'s connection. This goes round `$wpdb`, whose query log and last result are its users'. */
final class Transaction {
	public static function is_open( \wpdb $wpdb ): bool {
		// Outside a transaction a savepoint ends with its statement. Only MariaDB has a variable that would tell.
		return self::on_link( $wpdb, static fn ( \mysqli $link ): bool => $link->savepoint( 'queuety' ) && $link->release_savepoint( 'queuety' ) );
	}

	/** Does what the end of a request would. */
	public static function abandon( \wpdb $wpdb ): void {
		self::on_link( $wpdb, static fn ( \mysqli $link ): bool => $link->rollback() && $link->autocommit( true ) );
	}

	/** A number that changes whenever the connection is used. Null where the driver does not count. */
	public static function traffic( \wpdb $wpdb ): ?int {
		$sent  = 0;
		$count = static function ( \mysqli $link ) use ( &$sent ): bool {
			$sent = (int) $link->get_connection_stats()['bytes_sent'];
			return $sent > 0;
		};
		return self::on_link( $wpdb, $count ) ? $sent : null;
	}

	/** @param \Closure(\mysqli): bool $work */
	private static function on_link( \wpdb $wpdb, \Closure $work ): bool {
		/** @var mixed $link */
		$link = $wpdb->__get( 'dbh' );
		try {
			return $link instanceof \mysqli && @$work( $link );
		} catch ( \Throwable ) {
			// The connection is gone or closed, and its transaction with it.
			return false;
		}
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Site;

/**
 * Tables as a busy hour leaves them: a log entry for each job, and a workflow for every five. One row in fifty has failed,
 * and of the rest the newest 30% are still open.
 */
final class Crowd {
	public static function fill( Site $site, Database $db, int $jobs ): void {
		$site->evaluate(
			'Queuety::workflow( "order" )->then( $step )->then( $step )->must_complete_within( days: 1 )->dispatch( [ "order" => 1 ] );
			Queuety::worker()->flush();',
			[ 'step' => Steps\EmptyStep::class ]
		);
		$db->make_numbers( 100000 );
		$db->run( 'UPDATE {logs} SET created_at = created_at - INTERVAL 1 HOUR' );
		$status = static fn ( int $rows, string $failed, string $open ): string => "IF(n % 50 = 49, '$failed', IF(n > 0.7 * $rows, '$open', 'completed'))";
		$flows  = intdiv( $jobs, 5 );
		$flow   = [ 'workflow_id' => 'n DIV 5 + 2' ];
		$spread = [ 'job_id' => 'n', 'created_at' => "created_at + INTERVAL n * 3600000000 DIV $jobs MICROSECOND" ];
		self::copy( $db, '{jobs}', 'TRUE', $jobs, $flow + [ 'queue' => "CONCAT('q', n % 4)", 'status' => $status( $jobs, 'buried', 'pending' ) ] );
		self::copy( $db, '{workflows}', 'TRUE', $flows, [ 'status' => $status( $flows, 'failed', 'running' ) ] );
		self::copy( $db, '{logs}', "event = 'completed'", $jobs, $flow + $spread );
	}

	/**
	 * Copies a row that the product wrote until the table has so many.
	 *
	 * @param array<string, string> $varied SQL for some columns, in which `n` is the row's id.
	 */
	private static function copy( Database $db, string $table, string $where, int $rows, array $varied ): void {
		$db->run( 'DROP TEMPORARY TABLE IF EXISTS model', "CREATE TEMPORARY TABLE model SELECT * FROM $table WHERE $where LIMIT 1" );
		$columns = $db->column( "SHOW COLUMNS FROM $table" );
		$values  = implode( ', ', array_map( static fn ( string $column ): string => ( $varied + [ 'id' => 'n' ] )[ $column ] ?? "`$column`", $columns ) );
		for ( $last = $db->value( "SELECT MAX(id) FROM $table" ); $last < $rows; $last += 100000 ) {
			$db->run( "INSERT INTO $table SELECT $values FROM model, (SELECT i + $last n FROM numbers) ids WHERE n <= $rows ORDER BY n" );
		}
		$db->run( "ANALYZE TABLE $table", "FLUSH TABLES $table FOR EXPORT", 'UNLOCK TABLES' );
	}
}

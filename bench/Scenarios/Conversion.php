<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Check;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Pid;
use QueuetyTests\Conversion\OldTables;

/** `wp queuety migrate`, with WordPress's boot. SCALE=10 makes it a million rows. */
final class Conversion implements Scenario {
	/** A running workflow has two jobs, three log entries and two events. */
	private const ROWS_EACH = 8;

	public function rows( Lab $lab ): iterable {
		$rows = $lab->size( 100_000, self::ROWS_EACH );
		$db   = $lab->native->site->fresh_tables();
		self::fill( $db, $copies = intdiv( $rows, self::ROWS_EACH ) );

		[ $start, $peak_kb ] = [ hrtime( true ), 0 ];
		$command             = $lab->native->site->start( 'queuety', 'migrate' );
		while ( $command->is_running() ) {
			$peak_kb = max( $peak_kb, (int) Pid::field( $command->pid, 'VmHWM' ) );
			usleep( 20_000 );
		}
		$seconds = ( hrtime( true ) - $start ) / 1e9;
		$command->finish();
		$running = $db->value( "SELECT COUNT(*) FROM {workflows} WHERE id BETWEEN 1001 AND 1000 + $copies AND status = 'running' AND visit > 0" );
		Check::same( $copies, $running, 'number of workflows' );
		$db->drop_tables();
		yield new Row( 'Converting the rows of Queuety 0.22', $rows, $rows / $seconds, 'a second', null, sprintf( 'peak %.0f MB', $peak_kb / 1024 ) );
	}

	private static function fill( Database $db, int $copies ): void {
		$id = OldTables::install( $db )['workflows']['plain'];
		$db->make_numbers( $copies );
		foreach ( [ 'workflows' => 'id', 'jobs' => 'workflow_id', 'logs' => 'workflow_id', 'workflow_events' => 'workflow_id' ] as $table => $owner ) {
			$table  = '{' . $table . '}';
			$values = array_map(
				static fn ( string $column ): string => [ $owner => 'i + 1000' ][ $column ] ?? ( 'id' === $column ? 'NULL' : $column ),
				$db->column( "SHOW COLUMNS FROM $table" )
			);
			$db->run( "INSERT INTO $table SELECT " . implode( ', ', $values ) . " FROM numbers, $table WHERE $owner = $id ORDER BY i, id" );
		}
	}
}

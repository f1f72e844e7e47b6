<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use QueuetyTests\Support\Database;

/** The rows that the `Scenes` leave in the tables of Queuety 0.22, recorded so that tests can do without that plugin. */
final class OldTables {
	private const FILE = __DIR__ . '/Fixtures/rows-0.22.json';

	/** The fixture has the log and the history of these scenes alone. */
	public const WITH_HISTORY = [ 'plain', 'failed', 'signals' ];

	/** Makes the tables with each column's type and the keys on ids, and returns the scenes' ids. */
	public static function install( Database $db ): array {
		$fixture = json_decode( file_get_contents( self::FILE ), true, flags: JSON_THROW_ON_ERROR );
		$age     = time() - $fixture['recorded_at'];
		// Times keep their distance from now, so that the fixture does not age.
		$shift = static fn ( $value ) => preg_match( '/^\d{4}-\d\d-\d\d [\d:]{8}$/', (string) $value )
			? gmdate( 'Y-m-d H:i:s', strtotime( "$value UTC" ) + $age )
			: $value;

		$db->drop_tables();
		foreach ( $fixture['tables'] as $name => [ 'columns' => $columns, 'next_id' => $next_id, 'rows' => $rows ] ) {
			$db->run( 'CREATE TABLE {' . $name . "} ( $columns ) AUTO_INCREMENT = $next_id COLLATE utf8mb4_unicode_ci" );
			if ( [] !== $rows ) {
				$marks = array_map( static fn ( array $row ) => '(' . implode( ',', array_fill( 0, count( $row ), '?' ) ) . ')', $rows );
				$db->rows( 'INSERT INTO {' . $name . '} VALUES ' . implode( ',', $marks ), ...array_map( $shift, array_merge( ...$rows ) ) );
			}
		}
		return $fixture['ids'];
	}

	public static function record( Database $db, array $ids ): void {
		$kept   = implode( ',', array_intersect_key( $ids['workflows'], array_flip( self::WITH_HISTORY ) ) );
		$tables = [];
		foreach ( $db->tables() as $table ) {
			$name    = substr( $table, strlen( "{$db->prefix}queuety_" ) );
			$column  = static fn ( array $column ) => "$column[Field] $column[Type]" . ( 'id' === $column['Field'] ? ' AUTO_INCREMENT PRIMARY KEY' : '' );
			$filter  = in_array( $name, [ 'logs', 'workflow_events' ], true ) ? "WHERE workflow_id IN ($kept)" : '';
			$line    = static fn ( array $row ) => "\n" . json_encode( array_values( $row ), JSON_UNESCAPED_SLASHES );
			$lines   = array_map( $line, $db->rows( "SELECT * FROM $table $filter" ) );
			$next_id = preg_match( '/ AUTO_INCREMENT=(\d+)/', $db->rows( "SHOW CREATE TABLE $table" )[0]['Create Table'], $match ) ? $match[1] : 1;
			$columns = implode( ', ', array_map( $column, $db->rows( "SHOW COLUMNS FROM $table" ) ) );

			$tables[] = "\n\"$name\": {\"columns\": \"$columns\", \"next_id\": $next_id, \"rows\": [" . implode( ',', $lines ) . ']}';
		}
		$frame = "{\"recorded_at\": %d,\n\"ids\": %s,\n\"tables\": {%s}}\n";
		file_put_contents( self::FILE, sprintf( $frame, time(), json_encode( $ids ), implode( ',', $tables ) ) );
	}
}

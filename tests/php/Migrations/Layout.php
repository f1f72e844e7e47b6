<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

use QueuetyTests\Support\Database;

/**
 * The structure of a set of tables, in a form that is the same under any prefix.
 * It reads information_schema, because MySQL's SHOW CREATE TABLE spells a column differently once its table has been altered.
 */
final class Layout {
	/** What to read from each view, and in which order. Columns count by position, since some inserts don't name them. */
	private const VIEWS = [
		'tables'     => [ 'engine, row_format, table_collation, create_options, table_comment', 'table_name' ],
		'columns'    => [ 'column_name, column_type, is_nullable, column_default, collation_name, extra, generation_expression', 'ordinal_position' ],
		'statistics' => [ 'index_name, non_unique, index_type, column_name, sub_part, collation', 'index_name, seq_in_index' ],
	];

	/** @return array<string, list<string>> For each table, a line for its options, for each column and for each column of an index. */
	public static function of( Database $db ): array {
		$tables = "'" . implode( "', '", $db->tables() ) . "'";
		$layout = [];
		foreach ( self::VIEWS as $view => [ $fields, $order ] ) {
			$sql = "SELECT table_name, $fields FROM information_schema.$view WHERE table_schema = DATABASE() AND table_name IN ( $tables ) ORDER BY $order";
			foreach ( $db->rows( $sql ) as $row ) {
				$table              = substr( array_shift( $row ), strlen( $db->prefix ) );
				$layout[ $table ][] = json_encode( array_change_key_case( $row ) );
			}
		}
		ksort( $layout );
		return $layout;
	}
}

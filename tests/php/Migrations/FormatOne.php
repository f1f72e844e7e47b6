<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

use QueuetyTests\Support\Database;

/** Puts what version 0.1.0 stored under a prefix that has no tables yet. */
final class FormatOne {
	public const EXPORT = __DIR__ . '/Fixtures/format-1.export.json';

	/** The tables of a site that has dispatched nothing. */
	public static function create_tables( Database $db ): void {
		self::run( $db, 'ddl' );
		$db->run( "INSERT INTO {meta} VALUES ( 'schema', 1 )" );
	}

	/** The tables, with unfinished work of every kind. */
	public static function load( Database $db ): void {
		self::run( $db, 'ddl' );
		self::run( $db, 'rows' );
	}

	private static function run( Database $db, string $part ): void {
		$db->run_together( trim( file_get_contents( __DIR__ . "/Fixtures/format-1.$part.sql" ) ) );
	}
}

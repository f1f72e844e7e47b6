<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

final class LayoutTest extends FormatOneTestCase {
	public function test_every_change_to_the_schema_has_a_migration(): void {
		FormatOne::create_tables( $this->db );

		$this->migrate();

		$this->assertSame( $this->layout_of_a_fresh_install(), Layout::of( $this->db ), 'The migrations do not lead to the tables of a fresh install.' );
	}

	public function test_the_comparison_sees_each_kind_of_change(): void {
		$this->db->run( 'CREATE TABLE {sample} ( a INT NOT NULL, b VARCHAR(9) ) ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4' );
		$changes = [
			'ADD c INT',
			'MODIFY c BIGINT',
			'MODIFY c BIGINT NOT NULL',
			'ALTER c SET DEFAULT 1',
			'MODIFY c BIGINT NOT NULL DEFAULT 1 FIRST',
			'MODIFY b VARCHAR(9) COLLATE utf8mb4_bin',
			'ADD INDEX i ( a, b )',
			'DROP INDEX i, ADD INDEX i ( b, a )',
			'DROP INDEX i, ADD UNIQUE i ( b, a )',
			'DROP INDEX i, ADD UNIQUE i ( b(4), a )',
			'DEFAULT COLLATE utf8mb4_bin',
			"COMMENT 'other'",
			'ROW_FORMAT=COMPACT',
			'RENAME TO {other}',
		];
		foreach ( $changes as $change ) {
			$before = Layout::of( $this->db );
			$this->db->run( "ALTER TABLE {sample} $change" );
			$this->assertNotSame( $before, Layout::of( $this->db ), $change );
		}
	}
}

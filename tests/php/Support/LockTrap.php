<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** Makes each write to the workflows table take two row locks, the second of which the test holds. */
final class LockTrap {
	private readonly Database $holder;

	public function __construct( private readonly Database $db, string $write = 'UPDATE' ) {
		$this->holder = new Database( $db->name, $db->prefix );
		$this->holder->run(
			'CREATE TABLE {trap} ( id INT PRIMARY KEY, n INT ) ENGINE=InnoDB',
			'INSERT INTO {trap} VALUES ( 1, 0 ), ( 2, 0 )',
			"CREATE TRIGGER {trap_trigger} BEFORE $write ON {workflows} FOR EACH ROW BEGIN
				UPDATE {trap} SET n = n + 1 WHERE id = 1;
				UPDATE {trap} SET n = n + 1 WHERE id = 2;
			END",
			'BEGIN',
			// InnoDB ends a deadlock by rolling back the smaller transaction, which must not be this one.
			'INSERT INTO {trap} VALUES ' . implode( ', ', array_map( static fn ( int $id ) => "( $id, 0 )", range( 3, 1000 ) ) ),
			'UPDATE {trap} SET n = n + 1 WHERE id = 2'
		);
	}

	/** Waits for a writer, deadlocks with it, and lets go. */
	public function deadlock(): void {
		$this->await_writer();
		$this->holder->run( 'UPDATE {trap} SET n = n + 1 WHERE id = 1', 'ROLLBACK' );
	}

	/** Holds on until a writer has given up and come back, then lets go. */
	public function time_out(): void {
		$this->await_writer( other_than: $this->await_writer() );
		$this->holder->run( 'ROLLBACK' );
	}

	private function await_writer( string $other_than = '' ): string {
		$sql = "SELECT CONCAT( trx_id, '@', trx_wait_started ) FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT' AND trx_query LIKE '%trap%'";
		// That table is refreshed only after 100 ms without a reader.
		return Wait::until( fn () => current( array_diff( $this->db->column( $sql ), [ $other_than ] ) ), 'a blocked writer', 60, 0.15 );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use mysqli;

/** An administrator's connection. In SQL, `{jobs}` and the like stand for Queuety's tables. */
final class Database {
	private ?mysqli $link = null;

	public function __construct( public readonly string $name, public readonly string $prefix ) {}

	public function rows( string $sql, mixed ...$values ): array {
		$this->link ??= $this->connect();
		$sql          = $this->with_tables( $sql );
		if ( [] === $values ) {
			$result = $this->link->query( $sql );
		} else {
			$statement = $this->link->prepare( $sql );
			$statement->execute( $values );
			$result = $statement->get_result();
		}
		return is_bool( $result ) ? [] : $result->fetch_all( MYSQLI_ASSOC );
	}

	public function column( string $sql, mixed ...$values ): array {
		return array_map( static fn ( array $row ) => reset( $row ), $this->rows( $sql, ...$values ) );
	}

	public function value( string $sql, mixed ...$values ): mixed {
		return $this->column( $sql, ...$values )[0] ?? null;
	}

	public function run( string ...$statements ): void {
		array_map( $this->rows( ... ), $statements );
	}

	/** Statements with semicolons between them, in one round trip. */
	public function run_together( string $sql ): void {
		( $this->link ??= $this->connect() )->multi_query( $this->with_tables( $sql ) );
		while ( $this->link->more_results() ) {
			$this->link->next_result();
		}
	}

	/** Gives this connection the temporary table `numbers`, whose column `i` runs from 1 to `$last`. */
	public function make_numbers( int $last ): void {
		$values = '(' . implode( '),(', range( 1, $last ) ) . ')';
		$this->run( 'CREATE TEMPORARY TABLE numbers ( i INT PRIMARY KEY )', "INSERT INTO numbers VALUES $values" );
	}

	/** The tables whose names start with the prefix. */
	public function tables(): array {
		return array_values( array_filter( $this->column( 'SHOW TABLES' ), fn ( string $table ) => str_starts_with( $table, $this->prefix ) ) );
	}

	public function drop_tables(): void {
		if ( $tables = $this->tables() ) {
			$this->run( 'DROP TABLE ' . implode( ', ', $tables ) );
		}
	}

	/** The next query connects again. */
	public function close(): void {
		$this->link = null;
	}

	private function with_tables( string $sql ): string {
		return preg_replace( '/\{(\w+)\}/', "`{$this->prefix}queuety_$1`", $sql );
	}

	private function connect(): mysqli {
		$server = new Server();
		$link   = mysqli_init();
		$link->options( MYSQLI_OPT_INT_AND_FLOAT_NATIVE, 1 );
		$link->real_connect( 'localhost', 'admin', $server->password(), $this->name, 0, $server->socket() );
		$link->set_charset( 'utf8mb4' );
		$link->query( 'SET wait_timeout = 3600, lock_wait_timeout = 30' );
		return $link;
	}
}

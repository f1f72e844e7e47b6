<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** A database server, run by scripts/database.sh. */
final class Server {
	private readonly string $folder;

	/** The stack stops every server whose name starts with `db`. */
	public function __construct( string $name = 'db' ) {
		$this->folder = Stack::path( $name );
	}

	/** @param string $action create, start, stop, kill or sql. */
	public function control( string $action, array $arguments = [], array $env = [] ): void {
		( new Process( [ Stack::project( 'scripts/database.sh' ), $action, $this->folder, ...$arguments ], $env ) )->finish( 150 );
	}

	public function is_up(): bool {
		return file_exists( "$this->folder/pid" );
	}

	public function socket(): string {
		return "$this->folder/socket";
	}

	public function port(): int {
		return (int) file_get_contents( "$this->folder/port" );
	}

	public function password(): string {
		return trim( file_get_contents( "$this->folder/password" ) );
	}

	/** The named arguments of a Queuety\Connection to this server. */
	public function credentials( string $database ): array {
		return [ 'host' => "127.0.0.1:{$this->port()}", 'dbname' => $database, 'user' => 'wordpress', 'password' => $this->password() ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** Changes to the stack's database server, undone after the test. */
trait ControlsServer {
	/** @var list<string> */
	private array $undo_sql = [];

	/** The server's default for new connections; the value is SQL. */
	protected function set_global( string $name, string|int $value ): void {
		$this->undo_sql[] = "SET GLOBAL $name = DEFAULT";
		$this->db->run( "SET GLOBAL $name = $value" );
	}

	/** Adds a user with the usual password, who may use the site's database. */
	protected function create_user( string $name, string $options = '' ): void {
		$this->undo_sql[] = "DROP USER $name";
		$password         = ( new Server() )->password();
		$this->db->run( "CREATE USER $name IDENTIFIED BY '$password' $options", "GRANT ALL ON {$this->db->name}.* TO $name" );
	}

	/** @param string $how stop or kill. */
	protected function stop_server( string $how = 'stop' ): void {
		$this->db->close();
		( new Server() )->control( $how );
	}

	protected function start_server(): void {
		( new Server() )->control( 'start' );
	}

	/** The ids of the connections that WordPress and Queuety hold. */
	protected function connections(): array {
		return $this->db->column( "SELECT id FROM information_schema.processlist WHERE user = 'wordpress'" );
	}

	/** How much the server's counters, summed, rise during an action. */
	protected function count_during( array $counters, callable $action ): int {
		$sql    = "SHOW GLOBAL STATUS WHERE Variable_name IN ( '" . implode( "', '", $counters ) . "' )";
		$read   = fn () => array_sum( array_column( $this->db->rows( $sql ), 'Value' ) );
		$before = $read();
		$action();
		return $read() - $before;
	}

	protected function kill_connections(): void {
		foreach ( $this->connections() as $id ) {
			try {
				$this->db->run( "KILL $id" );
			} catch ( \mysqli_sql_exception $error ) {
				// 1094: it ended by itself meanwhile.
				1094 === $error->getCode() || throw $error;
			}
		}
	}

	private function restore_server(): void {
		if ( ! ( new Server() )->is_up() ) {
			$this->start_server();
		}
		$this->db->run( ...$this->undo_sql );
	}
}

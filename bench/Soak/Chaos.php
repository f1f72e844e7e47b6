<?php

declare(strict_types=1);

namespace QueuetyBench\Soak;

use QueuetyBench\Backlog;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Pid;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Server;
use QueuetyTests\Support\Wait;
use RuntimeException;

/** Kills workers and restarts the database while the backlog drains. */
final class Chaos {
	public function __construct( private readonly Process $supervisor, private readonly Database $db ) {}

	/** Paces the faults by progress, not by time, so that on any machine they all meet work under way. */
	public function strike( int $kills, int $restarts, int $steps ): void {
		$faults = [ ...array_fill( 0, $kills, 'kill' ), ...range( 1, $restarts ) ];
		shuffle( $faults );
		foreach ( $faults as $i => $fault ) {
			$due = 0.9 * $steps * ( $i + 1 ) / count( $faults );
			Wait::until( static fn (): bool => Relay::runs_so_far() >= $due, 'the workers to make progress', 120, 0.002 );
			if ( Relay::runs_so_far() >= $steps && Backlog::is_empty( $this->db ) ) {
				throw new RuntimeException( "The backlog drained after only $i faults." );
			}
			'kill' === $fault ? $this->kill_worker() : $this->restart_database( crash: 0 === $fault % 2 );
		}
	}

	/** Returns once the backlog is empty, or nothing has run for a minute, which is several leases. */
	public function settle(): void {
		$runs  = 0;
		$since = time();
		while ( ! Backlog::is_empty( $this->db ) && time() - $since < 60 ) {
			usleep( 100000 );
			if ( Relay::runs_so_far() > $runs ) {
				$runs  = Relay::runs_so_far();
				$since = time();
			}
		}
	}

	private function kill_worker(): void {
		$workers = Wait::until(
			fn (): array => array_intersect( Pid::descendants( $this->supervisor->pid ), $this->db->column( 'SELECT pid FROM {workers}' ) ),
			'a worker to kill',
			120
		);
		$victim  = $workers[ array_rand( $workers ) ];
		posix_kill( $victim, SIGKILL );
		Wait::until( static fn (): bool => ! Pid::is_alive( $victim ), "worker $victim to die" );
	}

	private function restart_database( bool $crash ): void {
		printf( "  %s the database after %s steps\n", $crash ? 'Crashing' : 'Restarting', number_format( Relay::runs_so_far() ) );
		$this->db->close();
		$server = new Server();
		$server->control( $crash ? 'kill' : 'stop' );
		$server->control( 'start' );
	}
}

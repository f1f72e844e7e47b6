<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use Queuety\Queuety;

trait RunsWorkers {
	/** Runs every due job in this process. */
	protected function flush( string|array $queues = 'default' ): int {
		return Queuety::worker()->flush( $queues );
	}

	/** Runs one job in this process. */
	protected function run_one(): void {
		Queuety::worker()->run( once: true );
	}

	/** Starts `wp queuety work` and waits for its first worker. */
	protected function work( string ...$options ): Process {
		$supervisor = $this->site->start( 'queuety', 'work', ...$options );
		$this->await_workers( $supervisor );
		return $supervisor;
	}

	/** The ids of a supervisor's live worker processes. */
	protected function workers_of( Process $supervisor ): array {
		$is_its = static fn ( int $pid ) => Pid::is_alive( $pid ) && Pid::descends_from( $pid, $supervisor->pid );
		return array_values( array_filter( $this->db->column( 'SELECT DISTINCT pid FROM {workers} ORDER BY pid' ), $is_its ) );
	}

	/** Waits until it has at least that many workers, and returns their ids. */
	protected function await_workers( Process $supervisor, int $count = 1 ): array {
		return Wait::until( fn () => count( $pids = $this->workers_of( $supervisor ) ) >= $count ? $pids : null, "$count workers", interval: 0.02 );
	}

	/** Starts a snippet in plain PHP, without WordPress, on this test's tables. */
	protected function standalone( string $code, array $variables = [] ): Process {
		$init = 'Queuety::init( new \Queuety\Connection( ...' . var_export( $this->credentials(), true ) . ' ) );';
		return new Process( [ PHP_BINARY, ( new Snippet( $code, $variables, $init ) )->file ] );
	}

	/**
	 * Lets time pass by the workers' own clock, to show that something does not happen meanwhile.
	 * It needs a worker that is free to serve the queue.
	 */
	protected function let_workers_run( int $seconds, string $queue = 'default' ): void {
		$id = Queuety::workflow( 'clock' )->delay( $seconds )->on_queue( $queue )->dispatch();
		$this->await_status( $id, 'completed', $seconds + 15 );
	}
}

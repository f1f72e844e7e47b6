<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\JobStatus;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

require_once Stack::project( 'wp-plugin/autoload.php' );

abstract class JobsTestCase extends TestCase {
	/** Items for batch(), each with its number under `n`. */
	protected function tasks( int $count, array $payload = [], array $options = [] ): array {
		return array_map( static fn ( int $n ) => $options + [ 'handler' => Task::class, 'payload' => [ 'n' => $n ] + $payload ], range( 1, $count ) );
	}

	/** The `n` of each task that has started, in order. */
	protected function runs(): array {
		return array_column( Journal::data( 'run' ), 'n' );
	}

	protected function stored_jobs(): int {
		return $this->db->value( 'SELECT COUNT(*) FROM {jobs}' );
	}

	protected function assert_job( JobStatus $status, int $attempts, int $id ): void {
		$job = Queuety::find_job( $id );
		$this->assertSame( [ $status, $attempts ], [ $job->status, $job->attempts ], (string) $job->error_message );
	}

	protected function await_jobs( int $count, string $status = 'completed' ): void {
		Wait::until( fn () => $this->count_jobs( $status ) >= $count, "$count $status jobs", interval: 0.02 );
		$this->assertSame( $count, $this->count_jobs( $status ) );
	}

	/** Starts workers that share nothing but the database, and waits until all are there. */
	protected function workers( int $count, string $before = '', string $queues = 'default' ): array {
		$known   = $this->db->value( 'SELECT COUNT(*) FROM {workers}' );
		$workers = array_map( fn () => $this->plain( "$before Queuety::worker()->run( \$queues );", [ 'queues' => $queues ] ), range( 1, $count ) );
		Wait::until( fn () => $this->db->value( 'SELECT COUNT(*) FROM {workers}' ) >= $known + $count, "$count workers" );
		return $workers;
	}

	/** Runs the code in several processes from the same moment, and returns what each returns. */
	protected function race( int $count, string $code ): array {
		$code   = "Support\\Journal::record( 'ready' ); Support\\Gate::pass( 'race' ); echo json_encode( ( static function () { $code } )() );";
		$racers = array_map( fn () => $this->plain( $code ), range( 1, $count ) );
		Journal::await( 'ready', $count );
		Gate::open( 'race' );
		return array_map( static fn ( Process $racer ) => json_decode( $racer->finish(), true ), $racers );
	}

	/** The most tasks that were ever between `run` and `done`. */
	protected function most_at_once(): int {
		[ $now, $most ] = [ 0, 0 ];
		foreach ( Journal::names() as $name ) {
			$now += [ 'run' => 1, 'done' => -1 ][ $name ] ?? 0;
			$most = max( $most, $now );
		}
		return $most;
	}

	private function plain( string $code, array $variables = [] ): Process {
		return $this->standalone( 'require_once Support\Stack::project( "wp-plugin/autoload.php" ); ' . $code, $variables );
	}
}

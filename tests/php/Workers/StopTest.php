<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Pid;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class StopTest extends TestCase {
	public static function stops(): array {
		return [
			'SIGTERM to the supervisor' => [ 'signal', SIGTERM ],
			'SIGINT to the supervisor'  => [ 'signal', SIGINT ],
			'SIGTERM to every process'  => [ 'signal_all', SIGTERM ],
			'SIGINT to every process'   => [ 'signal_all', SIGINT ],
		];
	}

	/** @dataProvider stops */
	public function test_a_signal_lets_the_handler_finish_undisturbed_and_starts_nothing_new( string $send, int $signal ): void {
		$id         = $this->workflow( Sleeps::class, Second::class )->dispatch( [ 'seconds' => 1 ] );
		$supervisor = $this->work();
		$worker     = Journal::await( 'Sleeps' )->pid;

		$this->assertSame( 0, $supervisor->$send( $signal )->exit_code( 10 ), (string) $supervisor );

		$this->assertGreaterThanOrEqual( 1, $this->state_of( $id )['slept'] );
		$this->assertSame( [ 'Sleeps' ], Journal::names() );
		$this->assertSame( [ 'completed' => 1, 'pending' => 0 ], array_column( $this->jobs_of( $id ), 'attempts', 'status' ) );
		$this->assertFalse( Pid::is_alive( $worker ) );
		$this->assertSame( [], $this->db->column( 'SELECT pid FROM {workers}' ) );
	}

	public function test_a_stop_in_a_backlog_commits_what_ran_and_hands_back_the_rest(): void {
		$this->dispatch_many( 200, $this->workflow( ...array_fill( 0, 25, Counts::class ) )->max_attempts( 1 ) );
		$supervisor = $this->site->start( 'queuety', 'work' );
		Journal::await( 'Counts', 300 );

		$supervisor->signal( SIGTERM )->finish();

		$this->assertSame( 0, $this->count_jobs( 'processing' ) );
		$this->assertSame( 5000 - count( Journal::calls() ), $this->flush() );
		$this->assertSame( 200, $this->count_workflows( 'completed' ) );
	}

	public function test_an_idle_worker_stops_promptly_even_when_the_database_is_down(): void {
		$supervisor = $this->work();
		$this->stop_server( 'kill' );

		$this->assertSame( 0, $supervisor->signal( SIGTERM )->exit_code( 10 ), (string) $supervisor );
	}

	/**
	 * @testWith ["Queuety::run_worker();"]
	 *           ["Queuety::run_worker_pool( 2 );"]
	 */
	public function test_a_signal_returns_from_a_worker_started_in_php( string $code ): void {
		$id     = $this->workflow( Sleeps::class, Second::class )->dispatch( [ 'seconds' => 1 ] );
		$script = $this->standalone( "$code echo 'returned';" );
		Journal::await( 'Sleeps' );

		$this->assertSame( 'returned', $script->signal( SIGTERM )->finish( 10 ) );

		$this->assertGreaterThanOrEqual( 1, $this->state_of( $id )['slept'] );
		$this->assertSame( [ 'Sleeps' ], Journal::names() );
	}

	public function test_restart_has_every_worker_finish_its_job_and_come_back_on_the_new_code(): void {
		$release = Scratch::file( '<?php const RELEASE = 1;' );
		$this->site->load( $release );
		$supervisors = [ $this->work(), $this->work() ];
		$old         = array_merge( ...array_map( $this->workers_of( ... ), $supervisors ) );
		$id          = $this->workflow( Gated::class )->dispatch();
		$busy        = Journal::await( 'Gated' )->pid;

		file_put_contents( $release, '<?php const RELEASE = 2;' );
		$this->site->wp( 'queuety', 'restart' );
		Wait::until( static fn () => [ $busy ] === array_values( array_filter( $old, Pid::is_alive( ... ) ) ), 'the idle worker to leave' );
		Gate::open();
		Wait::until( static fn () => ! Pid::is_alive( $busy ), 'the busy worker to leave' );

		$this->assert_completed_cleanly( $id, 1 );
		array_map( $this->await_workers( ... ), $supervisors );
		$probe = $this->workflow( Runs::class )->dispatch( [ 'code' => 'return [ "release" => RELEASE ];' ] );
		$this->await_status( $probe, 'completed' );
		$this->assertSame( 2, $this->state_of( $probe )['release'] );
	}
}

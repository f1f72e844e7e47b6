<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Pid;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class SupervisionTest extends TestCase {
	public function test_the_default_is_one_worker_in_the_supervisors_process_group(): void {
		$supervisor = $this->work();
		$this->workflow( First::class )->dispatch();

		$worker = Journal::await( 'First' )->pid;

		$this->assertSame( [ $worker ], $this->workers_of( $supervisor ) );
		$this->assertSame( posix_getpgid( $supervisor->pid ), posix_getpgid( $worker ) );
	}

	public function test_workers_get_the_php_binary_and_flags_of_the_supervisor(): void {
		$flags = [ '-d', 'extension=' . Stack::path( 'queuety.so' ), '-d', 'user_agent=two words' ];
		$this->site->using( Stack::without_extension(), $flags )->start( 'queuety', 'work' );

		$id = $this->workflow( Runs::class )->dispatch( [ 'code' => 'return [ "php" => [ PHP_BINARY, ini_get( "user_agent" ) ] ];' ] );

		$this->await_status( $id, 'completed' );
		$this->assertSame( [ PHP_BINARY, 'two words' ], $this->state_of( $id )['php'] );
	}

	public function test_several_workers_run_at_the_same_time(): void {
		$supervisor = $this->work( '--workers=3' );
		$this->dispatch_many( 4, $this->workflow( Gated::class ) );

		Journal::await( 'Gated', 3 );

		$this->assertEqualsCanonicalizing( $this->workers_of( $supervisor ), array_column( Journal::calls( 'Gated' ), 'pid' ) );
		Gate::open();
		$this->await_completed( 4 );
	}

	public function test_the_pool_follows_the_backlog_between_its_bounds(): void {
		$this->site->define( [ 'QUEUETY_WORKER_POOL_SCALE_INTERVAL' => 1, 'QUEUETY_WORKER_POOL_IDLE_GRACE' => 1 ] );
		$supervisor = $this->work( '--min-workers=1', '--max-workers=3' );
		$this->assertCount( 1, $this->workers_of( $supervisor ) );

		$this->dispatch_many( 30, $this->workflow( Gated::class ) );
		Journal::await( 'Gated', 3 );
		Gate::open();
		$this->await_completed( 30 );

		$this->assertCount( 3, array_unique( array_column( Journal::calls(), 'pid' ) ) );
		Wait::until( static fn () => 1 === count( Pid::descendants( $supervisor->pid ) ), 'the pool to shrink' );
		$this->await_status( $this->workflow( First::class )->dispatch(), 'completed' );
	}

	public function test_an_idle_worker_that_dies_is_replaced(): void {
		[ $worker ] = $this->await_workers( $this->work() );

		posix_kill( $worker, SIGKILL );

		$this->await_status( $this->workflow( First::class )->dispatch(), 'completed' );
		$this->assertNotContains( $worker, $this->db->column( 'SELECT pid FROM {workers}' ) );
	}

	public function test_a_worker_past_the_memory_limit_is_replaced_between_jobs(): void {
		$this->site->define( [ 'QUEUETY_WORKER_MAX_MEMORY' => 150 ] );
		$id = $this->workflow( First::class, Runs::class, Second::class )->dispatch( [ 'code' => '$GLOBALS["leak"] = str_repeat( "x", 160 << 20 );' ] );

		$this->work();

		$this->await_status( $id, 'completed' );
		[ $first, $leaky, $second ] = array_column( Journal::calls(), 'pid' );
		$this->assertSame( $first, $leaky );
		$this->assertNotSame( $leaky, $second );
		$this->assert_completed_cleanly( $id, 3 );
	}

	public function test_a_job_limit_that_is_set_replaces_the_worker(): void {
		$this->site->define( [ 'QUEUETY_WORKER_MAX_JOBS' => 10 ] );
		$this->dispatch_many( 25, $this->workflow( First::class )->max_attempts( 1 ) );

		$this->site->start( 'queuety', 'work' );

		$this->await_completed( 25 );
		$this->assertSame( [ 10, 10, 5 ], array_values( array_count_values( array_column( Journal::calls(), 'pid' ) ) ) );
	}

	public function test_by_default_one_worker_drains_a_long_backlog_on_a_site_with_heavy_plugins(): void {
		$this->site->load( Scratch::file( '<?php $GLOBALS["plugins_weight"] = random_bytes( 32 << 20 );' ) );
		$this->dispatch_many( 120, $this->workflow( ...array_fill( 0, 10, Counts::class ) ) );

		$this->work();

		$this->await_completed( 120 );
		$this->assertCount( 1, array_unique( array_column( Journal::calls(), 'pid' ) ) );
	}

	public function test_it_backs_off_while_workers_die_at_start_and_recovers_afterwards(): void {
		[ $worker ] = $this->await_workers( $this->work() );
		$broken     = $this->site->load( Scratch::file( '<?php QueuetyTests\Support\Journal::record( "boot" ); exit( 255 );' ) );

		posix_kill( $worker, SIGKILL );
		$latest_gap = static fn () => count( $boots = Journal::calls( 'boot' ) ) > 1 ? end( $boots )->at - prev( $boots )->at : 0;
		Wait::until( static fn () => $latest_gap() > 0.9, 'the starts to slow down' );

		$this->assertLessThan( 12, count( Journal::calls( 'boot' ) ) );
		unlink( $broken );
		$this->await_status( $this->workflow( First::class )->dispatch(), 'completed' );
	}

	public function test_no_worker_outlives_a_killed_supervisor(): void {
		$supervisor = $this->work( '--workers=2' );
		$workers    = $this->await_workers( $supervisor, 2 );
		$this->workflow( Gated::class )->dispatch();
		Journal::await( 'Gated' );

		$supervisor->signal( SIGKILL )->exit_code();
		$this->workflow( First::class )->dispatch();
		Gate::open();

		Wait::until( static fn () => ! array_filter( $workers, Pid::is_alive( ... ) ), 'the workers to end', 5 );
		$this->assertSame( [], array_filter( $workers, Pid::is_alive( ... ) ) );
	}
}

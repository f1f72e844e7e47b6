<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use Queuety\Queuety;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\GatedPerProcess;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Ungrouped;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class OwnershipTest extends TestCase {
	public function test_a_job_runs_again_at_once_when_the_supervisor_saw_its_worker_die(): void {
		$this->work();
		$id = $this->workflow( Gated::class )->dispatch();

		posix_kill( Journal::await( 'Gated' )->pid, SIGKILL );
		$killed = microtime( true );

		$this->assertLessThan( 2 + self::SLACK, Journal::await( 'Gated', 2 )->at - $killed );
		Gate::open();
		$this->await_status( $id, 'completed' );
		$this->assertSame( 1, $this->count_events( $id, 'completed' ) );
	}

	public function test_by_default_a_job_runs_again_within_20_seconds_when_nobody_saw_its_worker_die(): void {
		$doomed = $this->work();
		$id     = $this->workflow( Gated::class )->dispatch();
		Journal::await( 'Gated' );

		$doomed->kill();
		$killed = microtime( true );
		Gate::open();
		$this->work();

		$this->assertLessThan( 20, Journal::await( 'Gated', 2, 30 )->at - $killed );
		$this->await_status( $id, 'completed' );
	}

	public function test_recover_frees_the_jobs_of_a_dead_worker(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );
		$doomed = $this->work();
		$id     = $this->workflow( Gated::class )->dispatch();
		Journal::await( 'Gated' );
		$doomed->kill();

		Wait::until( fn () => str_contains( $this->site->wp( 'queuety', 'recover' ), 'from lost workers: 1.' ), 'recover to free the job', 8 );

		Gate::open();
		$this->assertSame( 1, $this->flush() );
		$this->assert_status( 'completed', $id );
	}

	public function test_a_one_shot_run_takes_over_from_a_dead_worker(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );
		$id     = $this->workflow( Gated::class )->dispatch();
		$doomed = $this->site->start( 'queuety', 'flush' );
		Journal::await( 'Gated' );
		$doomed->kill();
		Gate::open();

		Wait::until( fn () => str_contains( $this->site->wp( 'queuety', 'flush' ), 'Jobs run: 1.' ), 'a flush to run the job', 8 );

		$this->assert_status( 'completed', $id );
	}

	public function test_a_live_worker_keeps_its_job_for_many_leases_even_against_recover(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );
		$this->work();
		$this->work();
		$id = $this->workflow( Gated::class )->dispatch();
		Journal::await( 'Gated' );

		$this->let_workers_run( 3 );
		$this->assertStringContainsString( 'from lost workers: 0.', $this->site->wp( 'queuety', 'recover' ) );
		Gate::open();

		$this->await_status( $id, 'completed' );
		$this->assertCount( 1, Journal::calls( 'Gated' ) );
		$this->assert_completed_cleanly( $id, 1 );
	}

	/**
	 * @testWith ["returns"]
	 *           ["throws"]
	 */
	public function test_a_frozen_worker_that_wakes_after_a_takeover_changes_nothing( string $ending ): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );
		$id     = $this->workflow( GatedPerProcess::class, Second::class )->max_attempts( 2 )->dispatch();
		$frozen = $this->site->start( 'queuety', 'flush' );
		Journal::await( 'GatedPerProcess' );
		$frozen->signal( SIGSTOP );
		$this->work();
		$heir   = Journal::await( 'GatedPerProcess', 2, 8 )->pid;
		$rows   = fn () => [ $this->db->rows( 'SELECT * FROM {workflows}' ), $this->jobs_of( $id ), $this->db->rows( 'SELECT * FROM {logs}' ) ];
		$before = $rows();

		'throws' === $ending && Gate::open( "throw-$frozen->pid" );
		Gate::open( "$frozen->pid" );
		$frozen->signal( SIGCONT )->exit_code();

		$this->assertSame( $frozen->pid, Journal::await( 'GatedPerProcess.done' )->pid );
		$this->assertSame( $before, $rows() );
		Gate::open( "$heir" );
		$this->await_status( $id, 'completed' );
		$this->assertSame( [ [ 'gated_by' => $heir ] ], Journal::data( 'Second' ) );
	}

	public function test_jobs_behind_a_handler_that_turns_slow_go_back_to_other_workers(): void {
		$workflow = $this->workflow( Gated::class );
		$this->dispatch_many( 100, $workflow, [ 'gate' => false ] );
		$slow = $workflow->dispatch();
		$this->dispatch_many( 20, $workflow, [ 'gate' => false ] );
		$this->work();
		Journal::await( 'Gated', 101 );

		Wait::until( fn () => 20 === $this->count_jobs( 'pending' ), 'the jobs behind it to go back', 0.1 + self::SLACK );

		$this->assertSame( 20, $this->flush() );
		$this->assertSame( 120, $this->count_workflows( 'completed' ) );
		$this->assertSame( [ 1 ], $this->db->column( "SELECT DISTINCT attempts FROM {jobs} WHERE status = 'completed'" ) );
		$this->assertContains( 'started', array_column( Queuety::logger()->for_workflow( $slow ), 'event' ) );
	}

	public function test_a_handler_that_opts_out_of_grouping_repeats_only_the_killed_job(): void {
		$this->dispatch_many( 100, $this->workflow( Ungrouped::class ), [ 'die_at' => 80 ] );

		$this->site->start( 'queuety', 'work' );

		$this->await_completed( 100 );
		$this->assertEqualsCanonicalizing( [ ...range( 1, 100 ), 80 ], array_column( Journal::data( 'Ungrouped' ), 'n' ) );
	}
}

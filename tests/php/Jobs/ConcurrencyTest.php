<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Closure;
use Queuety\Enums\JobStatus;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Jobs\Handlers\Configured;
use QueuetyTests\Jobs\Handlers\HeavyJob;
use QueuetyTests\Jobs\Handlers\SerialStep;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class ConcurrencyTest extends JobsTestCase {
	public static function sources(): array {
		$task   = [ 'ms' => 60 ];
		$queue  = 'define( "QUEUETY_RESOURCE_QUEUE_COST_BUDGETS", [ "default" => 7 ] );';
		$group  = 'define( "QUEUETY_RESOURCE_GROUP_COST_BUDGETS", [ "api" => 7 ] );';
		$costly = static fn () => Queuety::dispatch( Task::class, $task )->concurrency_group( 'api', 9 )->cost_units( 3 );
		return [
			'at dispatch'      => [ static fn () => Queuety::dispatch( Task::class, $task )->concurrency_group( 'api', 2 ), '' ],
			'in config'        => [ static fn () => Queuety::dispatch( Configured::class, $task ), '' ],
			'on a job class'   => [ static fn () => HeavyJob::dispatch( $task ), '' ],
			"a queue's budget" => [ $costly, $queue ],
			"a group's budget" => [ $costly, $group ],
		];
	}

	/** @dataProvider sources */
	public function test_four_workers_run_two_at_a_time( Closure $dispatch, string $in_worker ): void {
		Configured::set( [ 'concurrency_group' => 'api', 'concurrency_limit' => 2 ] );
		$this->workers( 4, $in_worker );
		for ( $n = 0; $n < 12; $n++ ) {
			$dispatch()->max_attempts( 1 );
		}

		$this->await_jobs( 12 );
		$this->assertSame( 2, $this->most_at_once() );
	}

	public function test_a_group_holds_for_workflow_steps_too(): void {
		$this->workers( 3 );
		$this->dispatch_many( 4, $this->workflow( SerialStep::class, SerialStep::class ), [ 'ms' => 30 ] );

		$this->await_completed( 4 );
		$this->assertSame( 1, $this->most_at_once() );
	}

	public function test_a_killed_holder_frees_its_slot_and_other_work_passes_meanwhile(): void {
		$this->work( '--workers=2' );
		Queuety::dispatch( Task::class, [ 'n' => 1, 'gate' => 'never' ] )->concurrency_group( 'one', 1 )->max_attempts( 1 );
		$holder  = Journal::await( 'run' )->pid;
		$waiting = Queuety::dispatch( Task::class, [ 'n' => 2 ] )->concurrency_group( 'one', 1 )->id();
		Queuety::dispatch( Task::class, [ 'n' => 3 ] );
		$this->await_jobs( 1 );
		$this->assert_job( JobStatus::Pending, 0, $waiting );

		posix_kill( $holder, SIGKILL );
		$this->await_jobs( 2 );
		$this->assertSame( [ 1, 3, 2 ], $this->runs() );
	}

	public function test_a_job_that_does_not_fit_the_rest_of_a_budget_waits_quietly(): void {
		$this->workers( 2, 'define( "QUEUETY_RESOURCE_QUEUE_COST_BUDGETS", [ "default" => 3 ] );', 'default,clock' );
		Queuety::dispatch( Task::class, [ 'n' => 1, 'gate' => 'main' ] )->cost_units( 2 );
		Journal::await( 'run' );
		Queuety::dispatch( Task::class, [ 'n' => 2 ] )->cost_units( 2 );

		$updates = $this->count_during( [ 'Com_update' ], fn () => $this->let_workers_run( 1, 'clock' ) );
		$this->assertSame( [ 1 ], $this->runs() );
		$this->assertLessThan( 25, $updates );
		Gate::open();
		Journal::await( 'done', 2 );
	}

	public function test_a_job_dearer_than_its_whole_budget_runs_alone_and_memory_admission_is_ignored(): void {
		$this->site->define( [ 'QUEUETY_RESOURCE_QUEUE_COST_BUDGETS' => [ 'default' => 3 ] ] );
		$this->site->define( [ 'QUEUETY_RESOURCE_ADMISSION' => true, 'QUEUETY_RESOURCE_MEMORY_HEADROOM_MB' => 99999 ] );
		Queuety::dispatch( Task::class, [ 'n' => 1 ] )->cost_units( 10 );
		$this->site->wp( 'queuety', 'flush' );
		$this->assertSame( [ 1 ], $this->runs() );
	}

	public function test_the_waiting_jobs_of_a_paused_queue_do_not_hold_up_the_rest_of_their_group(): void {
		$dispatch = static fn ( array $task, string $queue ) => Queuety::dispatch( Task::class, $task )->on_queue( $queue )->concurrency_group( 'one', 1 );
		$this->workers( 2, queues: 'bulk,default' );
		$dispatch( [ 'gate' => 'main' ], 'default' );
		Journal::await( 'run' );
		array_map( static fn () => $dispatch( [], 'bulk' )->id(), range( 1, 30 ) );
		$dispatch( [ 'n' => 'last' ], 'default' );
		$this->let_workers_run( 1 );

		Queuety::pause( 'bulk' );
		Gate::open();
		Journal::await( 'run', 2, 2 + self::SLACK );
		$this->assertSame( [ 'last' ], $this->runs() );
	}

	public function test_a_step_that_waits_for_its_group_obeys_a_pause_and_a_cancel(): void {
		$this->workers( 2 );
		$this->workflow( SerialStep::class )->dispatch( [ 'n' => 0, 'gate' => 'main' ] );
		Journal::await( 'run' );
		[ $paused, $cancelled, $last ] = $this->dispatch_many( 3, $this->workflow( SerialStep::class ) );
		$this->await_status( $this->workflow( First::class )->dispatch(), 'completed' );

		Queuety::pause_workflow( $paused );
		Queuety::cancel_workflow( $cancelled );
		Gate::open();
		$this->await_status( $last, 'completed' );
		Queuety::resume_workflow( $paused );
		$this->await_status( $paused, 'completed' );
		$this->assertSame( [ 0, 3, 1 ], $this->runs() );
	}

	public function test_a_group_of_one_runs_in_order_on_many_workers(): void {
		Queuety::pause( 'default' );
		$this->workers( 4 );
		foreach ( range( 1, 40 ) as $n ) {
			Queuety::dispatch( Task::class, [ 'n' => $n ] )->concurrency_group( 'one', 1 )->id();
			Queuety::dispatch( Task::class, [ 'n' => 0 ] )->concurrency_group( 'other' . $n % 3, 1 )->id();
		}

		Queuety::resume( 'default' );

		$this->await_jobs( 80 );
		$this->assertSame( range( 1, 40 ), array_values( array_filter( $this->runs() ) ) );
	}
}

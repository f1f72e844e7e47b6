<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Configured;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Wait;

final class CronFallbackTest extends JobsTestCase {
	public function test_it_ticks_schedules_and_serves_the_queues_it_is_given(): void {
		$this->site->define( [ 'QUEUETY_CRON_QUEUES' => [ 'mail' ] ] );
		Queuety::schedule( Task::class, [ 'n' => 'scheduled' ] )->every( '1 hour' );
		$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP() - INTERVAL 1 SECOND' );
		Queuety::dispatch( Task::class, [ 'n' => 'mail' ] )->on_queue( 'mail' );
		Queuety::dispatch( Task::class, [ 'n' => 'other' ] )->on_queue( 'other' );

		$this->fpm->evaluate( 'do_action( "queuety_cron_process" );' );
		$this->assertEqualsCanonicalizing( [ 'scheduled', 'mail' ], $this->runs() );
	}

	public function test_it_recovers_the_job_and_the_slot_of_a_dead_worker(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 2 ] );
		Configured::set( [ 'backoff' => [ 0 ], 'concurrency_group' => 'one', 'concurrency_limit' => 1 ] );
		Queuety::batch( $this->tasks( 2, [ 'gate' => 'main' ], [ 'handler' => Configured::class ] ) );
		$worker = $this->site->start( 'queuety', 'flush' );
		Journal::await( 'run' );
		$worker->kill();
		Gate::open();

		$run = fn () => $this->fpm->evaluate( 'do_action( "queuety_cron_process" );' ) ?? 2 === $this->count_jobs( 'completed' );
		Wait::until( $run, 'both jobs', 10, 0.3 );
		$this->assertEqualsCanonicalizing( [ 1, 1, 2 ], $this->runs() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Journal;

final class PauseTest extends JobsTestCase {
	public function test_a_paused_queue_keeps_its_jobs_and_steps_while_others_run(): void {
		Queuety::pause( 'Mail' );
		Queuety::pause( 'mail' );
		Queuety::dispatch( Task::class, [ 'n' => 1 ] )->on_queue( 'mail' );
		$workflow = $this->workflow( First::class )->on_queue( 'mail' )->dispatch();
		Queuety::dispatch( Task::class, [ 'n' => 2 ] );
		$this->workers( 1, queues: 'mail,default' );

		$this->await_jobs( 1 );
		$this->assertSame( [ [ 2 ], true, false ], [ $this->runs(), Queuety::is_paused( 'MAIL' ), Queuety::is_paused( 'default' ) ] );

		Queuety::resume( 'mail' );
		$this->await_status( $workflow, 'completed' );
		$this->assertSame( [ [ 2, 1 ], false ], [ $this->runs(), Queuety::is_paused( 'mail' ) ] );
	}

	public function test_a_pause_stops_a_busy_worker(): void {
		Queuety::batch( $this->tasks( 200, [ 'ms' => 10 ] ) );
		$worker = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'run', 3 );

		Queuety::pause( 'default' );
		$started = count( $this->runs() );
		$worker->finish();
		$this->assertLessThanOrEqual( $started + 2, count( $this->runs() ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Health;

use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\TestCase;

final class MetricsTest extends TestCase {
	public function test_handler_stats_cover_the_attempts_of_the_window(): void {
		Queuety::batch( array_fill( 0, 23, [ 'handler' => Chore::class ] ) );
		$this->workflow( RetriesAtOnce::class )->dispatch();
		$this->flush();
		$this->db->run(
			'UPDATE {logs} SET duration_ms = job_id * 10',
			"UPDATE {logs} SET event = 'buried' WHERE job_id = 21",
			'UPDATE {logs} SET created_at = created_at - INTERVAL 61 MINUTE WHERE job_id IN (22, 23)'
		);

		$this->assertSame(
			[
				[ 'handler' => RetriesAtOnce::class, 'completed' => 0, 'failed' => 3, 'avg_ms' => 0.0, 'p95_ms' => 0.0, 'error_rate' => 1.0 ],
				[ 'handler' => Chore::class, 'completed' => 20, 'failed' => 1, 'avg_ms' => 105.0, 'p95_ms' => 190.0, 'error_rate' => 0.0476 ],
			],
			Queuety::metrics()->handler_stats()
		);
		$this->assertEquals( Queuety::metrics()->handler_stats(), $this->site->json( 'queuety', 'metrics' ) );
		$this->assertSame( 22, $this->site->json( 'queuety', 'metrics', '--minutes=62' )[1]['completed'] );
		$this->assert_throws( InvalidArgumentException::class, 'longer than zero', static fn () => Queuety::metrics()->handler_stats( 0 ) );
		$this->assert_command_fails( '--minutes', $this->site->start( 'queuety', 'metrics', '--minutes=soon' ) );
	}

	public function test_prometheus_gets_escaped_labels_and_each_metric_in_one_piece(): void {
		$this->workflow( First::class, RetriesAtOnce::class )->dispatch();
		$this->flush();
		Queuety::dispatch( Chore::class )->on_queue( 'say "hi"' )->id();

		$lines = explode( "\n", trim( $this->site->wp( 'queuety', 'metrics', '--format=prometheus' ) ) );

		$this->assertContains( 'queuety_handler_failed{handler="QueuetyTests\\\\Handlers\\\\RetriesAtOnce"} 3', $lines );
		$this->assertContains( 'queuety_queue_jobs{queue="say \"hi\"",state="due"} 1', $lines );
		$this->assertContains( 'queuety_workflows{status="failed"} 1', $lines );
		$this->assertContains( 'queuety_workers 0', $lines );
		foreach ( preg_grep( '/^# HELP/', $lines, PREG_GREP_INVERT ) as $line ) {
			if ( preg_match( '/^# TYPE (\w+) gauge$/', $line, $type ) ) {
				$metric = $type[1];
			} else {
				$this->assertMatchesRegularExpression( "/^$metric({.+})? [\d.E-]+$/", $line );
			}
		}
	}

	public function test_workers_lists_what_each_runs_and_tells_a_lost_one(): void {
		$id = $this->workflow( Gated::class )->dispatch();
		$this->work();
		$pid = Journal::await( 'Gated' )->pid;
		$this->work( '--queue=mail,sms' );

		[ $first, $second ] = $this->site->json( 'queuety', 'workers' );

		$this->assertSame( [ $pid, 'busy', Gated::class, $id ], [ $first['pid'], $first['status'], $first['handler'], $first['workflow_id'] ] );
		$this->assertSame( [ 'mail,sms', 'idle', null ], [ $second['queues'], $second['status'], $second['handler'] ] );

		Process::kill_all();
		$this->db->run( 'UPDATE {workers} SET lease_ends_at = lease_ends_at - INTERVAL 1 HOUR' );
		$this->assertSame( [ 'lost', 'lost' ], array_column( $this->site->json( 'queuety', 'workers' ), 'status' ) );
	}
}

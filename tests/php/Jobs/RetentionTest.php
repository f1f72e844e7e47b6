<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Wait;

final class RetentionTest extends JobsTestCase {
	public function test_purge_deletes_only_completed_jobs_that_are_old_enough(): void {
		[ , , $recent, $buried, $pending ] = $this->aged_jobs();

		$this->assertSame( [ 1, 1 ], [ Queuety::purge(), Queuety::purge( 2 ) ] );
		$this->assertSame( [ $recent, $buried, $pending ], $this->db->column( 'SELECT id FROM {jobs} ORDER BY id' ) );
	}

	public function test_a_worker_applies_the_retention_constants(): void {
		[ , , $recent, $buried, $pending ] = $this->aged_jobs();
		$this->db->rows( 'UPDATE {logs} SET created_at = UTC_TIMESTAMP() - INTERVAL 5 DAY WHERE job_id < ?', $recent );
		$this->site->define( [ 'QUEUETY_RETENTION_DAYS' => 2, 'QUEUETY_LOG_RETENTION_DAYS' => 4 ] );
		$this->work();

		Wait::until( fn () => 3 === $this->stored_jobs() && $recent === $this->db->value( 'SELECT MIN( job_id ) FROM {logs}' ), 'old rows to go', 4 );
		$this->assertSame( [ $recent, $buried, $pending ], $this->db->column( 'SELECT id FROM {jobs} ORDER BY id' ) );
	}

	/** Jobs that completed 10, 3 and 0 days ago, then an old buried one and an old pending one. */
	private function aged_jobs(): array {
		$ids = [
			...Queuety::batch( $this->tasks( 3 ) ),
			Queuety::dispatch( 'nobody' )->max_attempts( 1 )->id(),
			Queuety::dispatch( Task::class )->on_queue( 'idle' )->id(),
		];
		$this->flush();
		$this->db->run(
			'UPDATE {jobs} SET created_at = created_at - INTERVAL 20 DAY, failed_at = failed_at - INTERVAL 20 DAY',
			"UPDATE {jobs} SET completed_at = completed_at - INTERVAL IF( id = $ids[0], 10, 3 ) DAY WHERE id < $ids[2]"
		);
		return $ids;
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Jobs\Handlers\Nothing;
use QueuetyTests\Support\TestCase;

/** Where many rows share one value, statistics tell the server that any value has many, and it is tempted to scan. */
final class CrowdTest extends TestCase {
	private const CROWD = 30_000;

	public function test_jobs_do_not_read_the_followers_of_another(): void {
		Queuety::batch( array_fill( 0, 3000, [ 'handler' => Nothing::class ] ) );
		$this->fill( '{followers}', '( job_id, follower_id ) SELECT 1e9, 1e9 + i' );

		$this->assert_flush_passes_the_crowd_by();
		$this->assertSame( 3000, Queuety::stats()['completed'] );
	}

	public function test_workflows_do_not_read_the_waiters_of_another(): void {
		$this->dispatch_many( 3000, $this->workflow( First::class ) );
		$this->fill( '{workflow_dependencies}', '( dependency_id, workflow_id, visit, required ) SELECT 1e9, 1e9 + i, 1, 1' );

		$this->assert_flush_passes_the_crowd_by();
		$this->assertSame( 3000, $this->db->value( "SELECT COUNT(*) FROM {workflows} WHERE status = 'completed'" ) );
	}

	private function fill( string $table, string $select ): void {
		$this->db->make_numbers( self::CROWD );
		$this->db->run( "INSERT INTO $table $select FROM numbers", "ANALYZE TABLE $table", 'DROP TABLE numbers' );
	}

	private function assert_flush_passes_the_crowd_by(): void {
		$this->assertLessThan( self::CROWD, $this->count_during( [ 'Handler_read_next', 'Handler_read_rnd_next' ], $this->flush( ... ) ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\RetriesOnSchedule;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class RetryTest extends TestCase {
	public function test_a_step_gets_three_attempts_as_one_job_and_is_then_buried(): void {
		$id = $this->workflow( RetriesAtOnce::class, Second::class )->dispatch();

		$this->flush();

		$this->assertSame( array_fill( 0, 3, 'RetriesAtOnce' ), Journal::names() );
		$this->assert_status( 'failed', $id );
		$this->assertStringContainsString( 'boom', $this->error_of( $id ) );
		$this->assertSame( [ [ 'status' => 'buried', 'attempts' => 3 ] ], $this->db->rows( 'SELECT status, attempts FROM {jobs}' ) );
		$this->assertSame( [ 1, 2, 3 ], array_column( $this->failures_of( $id ), 'attempt' ) );
		$this->assertSame( 1, $this->count_events( $id, 'workflow_failed' ) );
	}

	public function test_the_default_backoff_doubles_from_a_minute_up_to_an_hour(): void {
		$id = $this->workflow( Throws::class )->max_attempts( 9 )->dispatch();

		$this->assert_up_to_a_fifth_more( [ 60, 120, 240, 480, 960, 1920, 3600, 3600 ], $this->backoffs( $id, 8 ) );
	}

	public function test_config_sets_the_backoff_and_the_attempts(): void {
		$id = $this->workflow( RetriesOnSchedule::class )->dispatch();

		$this->assertEqualsWithDelta( [ 7, 500, 500 ], $this->backoffs( $id, 3 ), 2 );

		$this->flush();
		$this->assert_status( 'failed', $id );
	}

	/**
	 * @testWith ["fixed", [60, 60, 60]]
	 *           ["linear", [60, 120, 180]]
	 */
	public function test_a_constant_sets_the_backoff_strategy( string $strategy, array $expected ): void {
		$this->site->define( [ 'QUEUETY_RETRY_BACKOFF' => $strategy ] );
		$id = $this->workflow( Throws::class )->max_attempts( 4 )->dispatch();

		$this->assert_up_to_a_fifth_more( $expected, $this->backoffs( $id, 3, fn () => $this->site->wp( 'queuety', 'flush' ) ) );
	}

	public function test_retry_workflow_runs_the_failed_step_again_with_fresh_attempts(): void {
		$id = $this->workflow( First::class, RetriesAtOnce::class, Second::class )->max_attempts( 2 )->dispatch();
		$this->flush();
		Queuety::retry_workflow( $id );
		$this->assert_status( 'running', $id );
		$this->flush();
		$this->assertCount( 4, Journal::calls( 'RetriesAtOnce' ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertNull( $this->error_of( $id ) );
		$this->assertCount( 1, Journal::calls( 'First' ) );
	}

	public function test_only_a_failed_workflow_can_be_retried(): void {
		$id = $this->workflow( First::class )->dispatch();

		$this->assert_throws( RuntimeException::class, 'failed|running', static fn () => Queuety::retry_workflow( $id ) );
		$this->assertSame( 1, $this->flush() );
	}

	/** Fails the step again and again, noting each wait and then skipping it. */
	private function backoffs( int $id, int $count, ?callable $flush = null ): array {
		$waits = [];
		while ( count( $waits ) < $count ) {
			( $flush ?? $this->flush( ... ) )();
			$waits[] = $this->due_in( $id );
			$this->db->run( "UPDATE {jobs} SET available_at = UTC_TIMESTAMP() - INTERVAL 1 SECOND WHERE status = 'pending'" );
		}
		return $waits;
	}

	private function assert_up_to_a_fifth_more( array $least, array $waits ): void {
		foreach ( $least as $index => $seconds ) {
			$this->assertEqualsWithDelta( $seconds * 1.1, $waits[ $index ], 2 + $seconds / 10 );
		}
	}
}

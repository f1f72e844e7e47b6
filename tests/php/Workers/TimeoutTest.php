<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use Queuety\Exceptions\TimeoutException;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Hangs;
use QueuetyTests\Handlers\HangsWithTimeout;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class TimeoutTest extends TestCase {
	/**
	 * @testWith ["busy loop"]
	 *           ["sleep"]
	 *           ["catch-all loop"]
	 *           ["socket read"]
	 */
	public function test_the_time_limit_stops_a_handler_without_pcntl( string $how ): void {
		$this->site->define( [ 'QUEUETY_MAX_EXECUTION_TIME' => 1 ] );
		$id   = $this->workflow( Hangs::class )->max_attempts( 1 )->dispatch( [ 'how' => $how ] );
		$next = $this->workflow( First::class )->dispatch();

		$this->site->using( php_flags: [ '-d', 'disable_functions=' . implode( ',', get_extension_funcs( 'pcntl' ) ) ] )->start( 'queuety', 'work' );

		$this->assertGreaterThan( 0.9, $this->await_status( $id, 'failed', 20 ) - Journal::await( 'Hangs' )->at );
		$this->assert_timed_out( $id );
		$this->await_status( $next, 'completed' );
	}

	/**
	 * @testWith ["sleep"]
	 *           ["catch-all loop"]
	 */
	public function test_a_handlers_own_timeout_stops_it_in_an_unsupervised_run( string $how ): void {
		$id = $this->workflow( HangsWithTimeout::class )->max_attempts( 1 )->dispatch( [ 'how' => $how ] );

		$this->site->start( 'queuety', 'flush' )->exit_code( 20 );

		$this->assert_timed_out( $id );
	}

	public function test_a_handler_sees_a_timeout_exception_and_cannot_turn_it_into_a_success(): void {
		$id   = $this->workflow( HangsWithTimeout::class )->max_attempts( 1 )->dispatch( [ 'how' => 'catch once' ] );
		$next = $this->workflow( Sleeps::class )->dispatch( [ 'seconds' => 1.5 ] );

		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ TimeoutException::class ], Journal::data( 'caught' ) );
		$this->assertTrue( is_subclass_of( TimeoutException::class, RuntimeException::class ) );
		$this->assert_timed_out( $id );
		$this->assertGreaterThanOrEqual( 1.5, $this->state_of( $next )['slept'], 'The timeout must not reach the next job.' );
	}

	public function test_each_job_gets_the_whole_limit(): void {
		$this->site->define( [ 'QUEUETY_MAX_EXECUTION_TIME' => 1 ] );
		$id = $this->workflow( ...array_fill( 0, 4, Sleeps::class ) )->dispatch( [ 'seconds' => 0.4 ] );

		$this->site->wp( 'queuety', 'flush' );

		$this->assert_completed_cleanly( $id, 4 );
	}

	private function assert_timed_out( int $id ): void {
		$this->assert_status( 'failed', $id );
		$this->assertCount( 1, $this->failures_of( $id ) );
		$this->assertMatchesRegularExpression( '/time ?out|timed out|time limit|execution time/i', $this->failures_of( $id )[0]['error_message'] );
	}
}

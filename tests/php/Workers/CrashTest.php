<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\Crashes;
use QueuetyTests\Handlers\Forks;
use QueuetyTests\Support\TestCase;

final class CrashTest extends TestCase {
	public static function fatal_errors(): array {
		return [
			'a fatal error'    => [ 'fatal', 'redeclare' ],
			'the memory limit' => [ 'memory', 'memory' ],
			'exit()'           => [ 'exit', 'exit' ],
		];
	}

	public static function crashes(): array {
		return self::fatal_errors() + [ 'a segfault' => [ 'segfault', 'SIGSEGV|segmentation|signal 11' ] ];
	}

	/** @dataProvider crashes */
	public function test_a_crash_buries_its_job_and_costs_the_jobs_beside_it_nothing( string $how, string $cause ): void {
		// With one attempt each, a neighbour that spent it would fail.
		$neighbour = $this->workflow( Crashes::class )->max_attempts( 1 );
		$this->dispatch_many( 60, $neighbour );
		$id = $this->workflow( Crashes::class )->max_attempts( 2 )->dispatch( [ 'how' => $how ] );
		$this->dispatch_many( 30, $neighbour );

		$supervisor = $this->site->start( 'queuety', 'work' );

		$this->await_completed( 90 );
		$this->assert_status( 'failed', $id );
		$this->assertSame( [ 'buried' => 2 ], array_column( $this->jobs_of( $id ), 'attempts', 'status' ) );
		$this->assertCount( 2, $this->failures_of( $id ) );
		foreach ( $this->failures_of( $id ) as $failure ) {
			$this->assertMatchesRegularExpression( "/$cause/i", $failure['error_message'] );
		}
		$this->assertSame( [ 1 ], $this->db->column( "SELECT DISTINCT attempts FROM {jobs} WHERE status = 'completed'" ) );
		$this->assertTrue( $supervisor->is_running() );
	}

	/** @dataProvider fatal_errors */
	public function test_an_unsupervised_run_records_the_crash_and_hands_its_claims_back( string $how, string $cause ): void {
		$id = $this->dispatch_between_neighbours( $how );

		$this->site->start( 'queuety', 'flush' )->exit_code();

		$this->assert_recorded( $id, $cause );
	}

	/** @dataProvider fatal_errors */
	public function test_an_fpm_process_outlives_the_crash_and_keeps_nothing( string $how, string $cause ): void {
		$id      = $this->dispatch_between_neighbours( $how );
		$process = 'return [ getmypid(), Support\Pid::field( getmypid(), "Threads" ), \Queuety\Heartbeat::current_job_id() ];';
		$before  = $this->fpm->evaluate( $process );

		$this->fpm->begin( 'do_action( "queuety_cron_process" );' )->exit_code();

		$this->assertSame( $before, $this->fpm->evaluate( $process ) );
		$this->assert_recorded( $id, $cause );
		$this->assertSame( 30, $this->fpm->evaluate( 'return Queuety::worker()->flush();' ) );
	}

	public static function ends_of_a_child(): array {
		return [ [ 'exit', 7 ], [ 'return', 0 ], [ 'throw', 255 ], [ 'fatal', 255 ] ];
	}

	/** @dataProvider ends_of_a_child */
	public function test_a_process_that_a_handler_forks_ends_with_that_handler( string $how, int $status ): void {
		$id = $this->workflow( Forks::class, Counts::class )->dispatch( [ 'how' => $how ] );

		$flush = $this->site->start( 'queuety', 'flush' );

		$this->assertSame( 0, $flush->exit_code( 20 ), (string) $flush );
		$this->assertStringContainsString( 'from the child', $flush->stdout() );
		$this->assertSame( [ 'how' => $how, 'status' => $status, 'count' => 1 ], $this->state_of( $id ) );
		$this->assert_completed_cleanly( $id, 2 );
		// After a fatal error PHP destroys no objects, forked or not.
		$this->assertSame( 'fatal' === $how ? 0 : 1, $this->count_jobs( 'pending' ) );
	}

	private function dispatch_between_neighbours( string $how ): int {
		$workflow = $this->workflow( Crashes::class )->max_attempts( 1 );
		$this->dispatch_many( 60, $workflow );
		$id = $workflow->dispatch( [ 'how' => $how ] );
		$this->dispatch_many( 30, $workflow );
		return $id;
	}

	private function assert_recorded( int $id, string $cause ): void {
		$this->assert_status( 'failed', $id );
		$this->assertMatchesRegularExpression( "/$cause/i", $this->failures_of( $id )[0]['error_message'] );
		$this->assertSame( [ 60, 0, 30 ], array_map( $this->count_jobs( ... ), [ 'completed', 'processing', 'pending' ] ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Packages;

use QueuetyTests\Handlers\Crashes;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\HangsWithTimeout;
use QueuetyTests\Support\TestCase;

/** What rests on the internals of PHP, and so can differ between its versions. It needs no WordPress. */
final class StandaloneTest extends TestCase {
	/**
	 * @testWith ["busy loop"]
	 *           ["sleep"]
	 *           ["catch-all loop"]
	 */
	public function test_a_timeout_stops_a_handler( string $how ): void {
		$id = $this->workflow( HangsWithTimeout::class )->max_attempts( 1 )->dispatch( [ 'how' => $how ] );

		$this->standalone( 'Queuety::worker()->flush();' )->exit_code( 20 );

		$this->assert_status( 'failed', $id );
		$this->assertMatchesRegularExpression( '/time/i', $this->error_of( $id ) );
	}

	/**
	 * @testWith ["fatal", "redeclare"]
	 *           ["memory", "memory"]
	 *           ["exit", "exit"]
	 */
	public function test_a_crash_is_recorded_and_the_next_job_still_runs( string $how, string $cause ): void {
		$id   = $this->workflow( Crashes::class )->max_attempts( 1 )->dispatch( [ 'how' => $how ] );
		$next = $this->workflow( First::class )->dispatch();

		$this->assertContains( $this->standalone( 'Queuety::worker()->flush();' )->exit_code(), [ 0, 255 ] );
		$this->flush();

		$this->assert_status( 'failed', $id );
		$this->assertMatchesRegularExpression( "/$cause/i", $this->error_of( $id ) );
		$this->assert_completed_cleanly( $next, 1 );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\JobStatus;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Suspends;
use QueuetyTests\Support\Journal;

final class FiberTest extends JobsTestCase {
	/** Leaves a flush of the queue `a` suspended in `$a`, and one of `b` in `$b`. */
	private const SUSPEND = 'foreach ( [ "a", "b" ] as $queue ) {
		$$queue = new \Fiber( static fn () => Queuety::worker()->flush( $queue ) ); $$queue->start(); }';

	/**
	 * @testWith ["unset( $a, $b );"]
	 *           ["unset( $b, $a );"]
	 *           [""]
	 *           ["exit;"]
	 */
	public function test_the_job_of_a_dropped_fiber_goes_back_to_its_queue( string $drop ): void {
		$ids = $this->dispatch_both();

		$this->standalone( self::SUSPEND . $drop )->finish();

		array_map( fn ( int $id ) => $this->assert_job( JobStatus::Pending, 0, $id ), $ids );
		$this->assertSame( [ 0, 0 ], [ $this->db->value( 'SELECT COUNT(*) FROM {gate_places}' ), $this->db->value( 'SELECT COUNT(*) FROM {workers}' ) ] );
		$this->flush( 'a,b' );
		$this->assertEqualsCanonicalizing( $ids, Journal::data( 'job' ) );
	}

	public function test_flushes_that_interleave_each_keep_their_own_job(): void {
		$ids = $this->dispatch_both();

		$between = 'Support\Journal::record( "between", [ \Queuety\ExecutionContext::job_id() ] );';
		$this->standalone( self::SUSPEND . $between . '$a->resume(); $b->resume();' )->finish();

		$this->assertSame( [ [ [ null ] ], $ids ], [ Journal::data( 'between' ), Journal::data( 'job' ) ] );
		array_map( fn ( int $id ) => $this->assert_job( JobStatus::Completed, 1, $id ), $ids );
		$this->assertSame( 0, $this->db->value( 'SELECT COUNT(*) FROM {gate_places}' ) );
	}

	public function test_the_timeout_of_a_suspended_handler_spares_the_code_that_runs_meanwhile(): void {
		[ $id ] = $this->dispatch_both();

		$busy = 'for ( $end = microtime( true ) + 1.5; microtime( true ) < $end; ); echo "spared"; $a->resume();';
		$this->assertSame( 'spared', $this->standalone( 'define( "QUEUETY_MAX_EXECUTION_TIME", 1 );' . self::SUSPEND . $busy )->finish() );

		$this->assert_job( JobStatus::Pending, 1, $id );
	}

	private function dispatch_both(): array {
		return array_map( static fn ( string $queue ) => Queuety::dispatch( new Suspends( $queue ) )->on_queue( $queue )->id(), [ 'a', 'b' ] );
	}
}

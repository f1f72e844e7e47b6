<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\Tampers;
use QueuetyTests\Handlers\Weighs;
use QueuetyTests\Support\TestCase;

/** A large state is written as a patch and decoded once. Neither may show. */
final class LargeStateTest extends TestCase {
	public function test_each_step_sees_what_was_returned_and_nothing_else(): void {
		$id = $this->workflow( ...array_fill( 0, 5, Tampers::class ) )->dispatch( [ 'records' => range( 1, 5000 ), 7 => 'seven' ] );

		$this->flush();

		$expected = [ 'records' => [ ...range( 5000, 2 ), 'changed' ], 7 => 'seven', 'seen' => [ 1, 1, 1, 5000, 5000 ] ];
		$this->assertSame( $expected, Queuety::workflow_status( $id )->state );
		$this->assertSame( $expected, Queuety::workflow_state_at( $id, 4 ) );
	}

	public function test_a_later_job_has_the_memory_back(): void {
		$this->workflow( Tampers::class )->dispatch( [ 'records' => array_fill( 0, 20000, [ 'id' => 1 ] ) ] );
		$this->workflow( Weighs::class )->delay( 0 )->then( Weighs::class )->dispatch();
		$before = memory_get_usage();

		$this->flush();

		// Decoded, those records take over 7 MB.
		$this->assertLessThan( $before + ( 2 << 20 ), Queuety::list_workflows()[0]->state['bytes'] );
	}

	public function test_a_fork_a_waiter_and_a_rewind_get_the_whole_state(): void {
		$id = $this->workflow( Tampers::class, Tampers::class )->dispatch( [ 'records' => range( 1, 5000 ) ] );
		$this->run_one();
		$this->assertSame( '{"seen":[1]}', $this->db->value( 'SELECT patch FROM {workflows}' ) );
		$fork   = Queuety::fork_workflow( $id );
		$waiter = Queuety::workflow( 'waiter' )->wait_for_workflow( $id, 'other' )->dispatch();

		$this->flush();
		Queuety::rewind_workflow( $id, 0 );

		$after = static fn ( int $steps ): array => [ 'records' => range( 1, 5000 ), 'seen' => array_fill( 0, $steps, 1 ) ];
		$this->assertSame( $after( 2 ), Queuety::workflow_status( $fork )->state );
		$this->assertSame( [ 'other' => $after( 2 ) ], Queuety::workflow_status( $waiter )->state );
		$this->assertSame( $after( 1 ), Queuety::workflow_status( $id )->state );
	}
}

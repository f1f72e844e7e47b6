<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\IsApproved;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\Scripted;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Returns;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class LoopTest extends TestCase {
	public function test_next_step_jumps_back_and_forth_and_is_not_stored(): void {
		$script = [ [ '_next_step' => 'top' ], [ '_next_step' => 'end', 'kept' => 1 ] ];
		$id     = $this->workflow()->then( Scripted::class, 'top' )->then( First::class )->then( Second::class, 'end' )->dispatch( compact( 'script' ) );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'Scripted', 'Scripted', 'Second' ], Journal::names() );
		$this->assertSame( [ [ 'script' => [], 'kept' => 1 ] ], Journal::data( 'Second' ) );
	}

	public function test_a_step_without_a_name_is_reached_by_its_index(): void {
		$this->workflow( Returns::class, First::class, Second::class )->dispatch( [ 'output' => [ '_next_step' => '2' ] ] );

		$this->flush();

		$this->assertSame( [ 'Returns', 'Second' ], Journal::names() );
	}

	public function test_repeats_compare_strictly(): void {
		$script = array_map( static fn ( $done ) => compact( 'done' ), [ '1', 1.0, true, null, 1 ] );
		$id     = $this->workflow()->then( Scripted::class, 'top' )->repeat_until( 'top', 'done', 1 )->dispatch( compact( 'script' ) );

		$this->flush();

		$this->assert_completed_cleanly( $id, 5 );
	}

	public function test_max_iterations_of_three_allows_four_runs(): void {
		$loop   = fn ( int $count ) => $this->workflow()->then( Counts::class, 'top' )->repeat_until( 'top', 'count', $count, 'again', max_iterations: 3 );
		$within = $loop( 4 )->dispatch();
		$beyond = $loop( 5 )->dispatch();

		$this->flush();

		$this->assert_status( 'completed', $within );
		$this->assertMatchesRegularExpression( '/again.*max_iterations/', $this->error_of( $beyond ) );
		$this->assertSame( 4, $this->state_of( $beyond )['count'] );
	}

	public function test_an_inner_loop_counts_its_iterations_afresh_in_each_outer_round(): void {
		$id = $this->workflow()->then( Counts::class, 'outer' )->then( Scripted::class, 'inner' )
			->repeat_while( 'inner', 'more', max_iterations: 1 )
			->repeat_until( 'outer', 'count', 3 )
			->dispatch( [ 'script' => array_merge( ...array_fill( 0, 3, [ [ 'more' => true ], [ 'more' => false ] ] ) ) ] );

		$this->flush();

		$this->assert_completed_cleanly( $id, 9 );
	}

	public function test_a_rejection_answers_one_round_only(): void {
		$id = $this->workflow()->then( Counts::class, 'draft' )->wait_for_decision()
			->repeat_until( 'draft', condition_class: IsApproved::class )
			->dispatch( [ '_secret' => 1 ] );
		$this->flush();

		Queuety::reject_workflow( $id );
		$this->flush();
		$this->assert_status( 'waiting_for_signal', $id );
		Queuety::approve_workflow( $id );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( 2, $this->state_of( $id )['count'] );
		$this->assertSame( [ 'count', 'decision' ], array_keys( Journal::data( 'IsApproved' )[0] ) );
	}

	public function test_a_delay_in_a_loop_waits_in_every_round(): void {
		$id = $this->workflow()->then( Counts::class, 'top' )->delay( 1 )->repeat_until( 'top', 'count', 2 )->dispatch();

		Wait::until( fn () => $this->flush() && 2 === count( Journal::calls( 'Counts' ) ), 'the second round', interval: 0.1 );

		$this->assertGreaterThan( 0.5, $this->due_in( $id ) );
	}

	public function test_an_endless_loop_that_runs_no_handler_returns_from_dispatch_and_can_be_cancelled(): void {
		$id = $this->workflow()->for_each( 'none', Item::class, name: 'top' )->repeat_until( 'top', 'never' )->dispatch();
		$this->run_one();
		$this->assert_status( 'running', $id );

		Queuety::cancel_workflow( $id );

		$this->assertSame( 0, $this->flush() );
	}
}

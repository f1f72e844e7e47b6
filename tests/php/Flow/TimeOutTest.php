<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Closure;
use Queuety\Enums\WaitMode;
use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class TimeOutTest extends TestCase {
	public function test_every_kind_of_wait_times_out_to_its_step_or_fails_without_one(): void {
		$never = $this->workflow()->wait_for_signal( 'never' );
		$other = $never->dispatch();
		$waits = [
			static fn ( $flow ) => $flow->wait_for_signal( 'a', step_name: 'hold' ),
			static fn ( $flow ) => $flow->wait_for_signals( [ 'a', 'b' ], name: 'hold' ),
			static fn ( $flow ) => $flow->wait_for_approval( name: 'hold' ),
			static fn ( $flow ) => $flow->wait_for_decision( name: 'hold' ),
			static fn ( $flow ) => $flow->wait_for_input( name: 'hold' ),
			static fn ( $flow ) => $flow->wait_for_workflow( $other, name: 'hold' ),
			static fn ( $flow ) => $flow->wait_for_workflows( [ $other ], WaitMode::Any, name: 'hold' ),
			static fn ( $flow ) => $flow->start_agents( 'items', $never )->wait_for_agent_group( name: 'hold' ),
		];
		$timed = fn ( ?string $go_to ) => fn ( Closure $wait ) => $wait( $this->workflow() )->or_time_out( 1, go_to: $go_to )
			->then( First::class )->then( Second::class, 'escalate' )->dispatch( [ 'items' => [ 1 ] ] );
		$start = microtime( true );

		$failing = array_map( $timed( null ), $waits );
		$jumping = array_map( $timed( 'escalate' ), $waits );
		$this->work();

		array_map( fn ( int $id ) => $this->await_status( $id, 'completed' ), $jumping );
		$this->assertSame( array_fill( 0, count( $waits ), 'Second' ), Journal::names() );
		$this->assertGreaterThan( $start + 1, Journal::await( 'Second' )->at );
		foreach ( $failing as $id ) {
			$this->assertMatchesRegularExpression( '/hold.*timed out/', $this->error_of( $id ) );
		}
	}

	public function test_an_answer_in_time_ends_the_time_out_and_a_late_one_does_not_count(): void {
		$workflow = $this->workflow()->wait_for_approval()->or_time_out( 1, go_to: 'escalate' )
			->wait_for_signal( 'never' )->then( Second::class, 'escalate' );
		[ $prompt, $late ] = $this->dispatch_many( 2, $workflow );
		Queuety::approve_workflow( $prompt );
		$this->outlast_wait( $late );

		Queuety::approve_workflow( $late );
		$this->flush();

		$this->assert_status( 'waiting_for_signal', $prompt );
		$this->assertSame( [ [ 'n' => 2 ] ], Journal::data( 'Second' ) );
	}

	public function test_a_loop_or_a_retry_gives_the_wait_its_whole_time_again(): void {
		$loop    = $this->workflow()->then( Counts::class, 'remind' )->wait_for_approval()->or_time_out( 1, go_to: 'remind' )->dispatch();
		$failing = $this->workflow()->wait_for_approval()->or_time_out( 1 )->dispatch();
		$this->flush();
		$this->outlast_wait( $loop );
		$this->flush();
		$this->assert_status( 'failed', $failing );

		Queuety::retry_workflow( $failing );
		$this->flush();
		array_map( Queuety::approve_workflow( ... ), [ $loop, $failing ] );

		$this->assertSame( 2, $this->count_workflows( 'completed' ) );
		$this->assertSame( 2, $this->state_of( $loop )['count'] );
	}

	private function outlast_wait( int $id ): void {
		$passed = strtotime( Queuety::workflow_status( $id )->wait_details['times_out_at'] . ' UTC' ) + 1;
		Wait::until( static fn () => microtime( true ) > $passed, 'the time-out' );
	}
}

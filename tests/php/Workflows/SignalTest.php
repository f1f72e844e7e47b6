<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class SignalTest extends TestCase {
	public function test_a_workflow_parks_and_wakes_with_no_worker_in_between(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'approved' )->then( Second::class )->dispatch();

		$this->run_one();
		$status = Queuety::workflow_status( $id );
		$this->assertSame( [ WorkflowStatus::WaitingForSignal, 'signal', [ 'approved' ] ], [ $status->status, $status->wait_type, $status->waiting_for ] );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );

		Queuety::signal( $id, 'approved', [ 'by' => 'ada', '_hidden' => 1 ] );
		$this->assert_status( 'running', $id );

		$this->assertSame( 1, $this->flush() );
		$this->assertSame( [ [ 'first' => true, 'by' => 'ada' ] ], Journal::data( 'Second' ) );
	}

	public function test_a_wait_that_is_the_only_step_needs_no_worker(): void {
		$id = $this->workflow()->wait_for_signal( 'go', result_key: 'reply', step_name: 'ask' )->dispatch();
		$this->assert_status( 'waiting_for_signal', $id );
		$this->assertSame( 'ask', Queuety::workflow_status( $id )->current_step_name );

		Queuety::signal( $id, 'go', [ 'ok' => true ] );

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'reply' => [ 'ok' => true ] ], $this->state_of( $id ) );
	}

	public function test_a_signal_sent_early_is_kept(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'paid' )->then( Second::class )->dispatch();
		Queuety::signal( $id, 'paid', [ 'sum' => 5 ] );

		$this->flush();

		$this->assertSame( [ 'first' => true, 'sum' => 5, 'second' => true ], $this->state_of( $id ) );
	}

	public function test_a_signal_is_used_once(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'go', 'a' )->wait_for_signal( 'go', 'b' )->dispatch();
		Queuety::signal( $id, 'go', [ 'round' => 1 ] );
		$this->flush();
		$this->assert_status( 'waiting_for_signal', $id );

		Queuety::signal( $id, 'go', [ 'round' => 2 ] );

		$this->assertSame( [ 'first' => true, 'a' => [ 'round' => 1 ], 'b' => [ 'round' => 2 ] ], $this->state_of( $id ) );
	}

	public function test_only_a_signal_that_matches_wakes_the_workflow(): void {
		$workflow = $this->workflow( First::class )->wait_for_signal( 'review', 'review', match_payload: [ 'desk' => 'legal' ], correlation_key: 'task' );
		$id       = $workflow->dispatch( [ 'task' => 't1' ] );
		$other    = $workflow->dispatch( [ 'task' => 't1' ] );
		$match    = [ 'desk' => 'legal', 'task' => 't1' ];
		$this->flush();

		Queuety::signal( $other, 'review', $match );
		Queuety::signal( $id, 'other', $match );
		Queuety::signal( $id, 'review', [ 'desk' => 'sales' ] + $match );
		Queuety::signal( $id, 'review', [ 'task' => 't2' ] + $match );
		$this->assert_status( 'waiting_for_signal', $id );

		Queuety::signal( $id, 'review', $match );
		$this->assert_status( 'completed', $id );
		$this->assertSame( $match, $this->state_of( $id )['review'] );
	}

	public function test_a_signal_to_an_unknown_id_throws(): void {
		$this->assert_throws( RuntimeException::class, '404', static fn () => Queuety::signal( 404, 'go' ) );
	}

	public function test_signals_that_race_with_workers_reaching_the_wait_are_not_lost(): void {
		$this->await_workers( $this->work( '--workers=2' ), 2 );
		$workflow = $this->workflow( First::class )->wait_for_signal( 'go' )->then( Second::class );

		foreach ( range( 1, 150 ) as $n ) {
			Queuety::signal( $workflow->dispatch(), 'go' );
		}

		$this->await_completed( 150 );
		$this->assertCount( 150, Journal::calls( 'Second' ) );
	}
}

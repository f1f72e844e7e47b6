<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Enums\WaitMode;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class StartedWorkflowsTest extends TestCase {
	public function test_each_item_starts_a_workflow_that_inherits_the_public_state(): void {
		$id = $this->workflow()->start_workflows( 'items', $this->workflow( First::class ) )
			->dispatch( [ 'shop' => 7, '_secret' => 1, 'items' => [ 'a', [ 'shop' => 8, 'sku' => 'b', '_hidden' => 1 ] ] ] );
		$this->assert_status( 'completed', $id );

		$this->flush();

		$this->assertSame(
			[ [ 'shop' => 7, 'item' => 'a', 'start_item_index' => 0 ], [ 'shop' => 8, 'sku' => 'b', 'start_item_index' => 1 ] ],
			Journal::data( 'First' )
		);
		$started = array_map( Queuety::workflow_status( ... ), $this->state_of( $id )['started_workflow_ids'] );
		$this->assertSame( [ 0, 1 ], array_column( array_column( $started, 'state' ), 'start_item_index' ) );
		$this->assertNull( $started[0]->parent_workflow_id );
	}

	public function test_the_keys_can_be_chosen_and_inheritance_turned_off(): void {
		$id = $this->workflow()->start_workflows( 'items', $this->workflow( First::class ), 'ids', 'topic', false )
			->dispatch( [ 'shop' => 7, 'items' => [ 'a' ] ] );

		$this->assertSame( [ 'topic' => 'a', 'start_item_index' => 0 ], $this->state_of( $this->state_of( $id )['ids'][0] ) );
	}

	public function test_the_agent_aliases_fit_each_other(): void {
		$id = $this->workflow()->start_agents( 'items', $this->workflow( First::class ) )->wait_for_agents()->dispatch( [ 'items' => [ 'a', 'b' ] ] );
		$this->assertSame( 'wait_for_agents', Queuety::workflow_status( $id )->current_step_name );

		$this->flush();

		$state = $this->state_of( $id );
		$this->assertSame( $state['agent_workflow_ids'], array_keys( $state['agent_results'] ) );
		$this->assertSame( [ 'a', 'b' ], array_column( $state['agent_results'], 'agent_task' ) );
	}

	public function test_groups_are_waited_for_separately(): void {
		$id = $this->workflow()
			->start_workflows( 'items', $this->workflow()->wait_for_signal( 'never' ), 'slow_ids', group_key: 'slow' )
			->start_workflows( 'items', $this->workflow( First::class ), 'quick_ids', group_key: 'quick' )
			->wait_for_workflow_group( 'quick', WaitMode::Quorum, 2, 'results' )
			->dispatch( [ 'items' => [ 'a', 'b', 'c' ] ] );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'a', 'b' ], array_column( $this->state_of( $id )['results'], 'item' ) );
		$this->assertSame( 3, $this->count_workflows( 'waiting_for_signal' ) );
	}

	public function test_an_empty_group_is_not_waited_for(): void {
		$id = $this->workflow()->start_agents( 'items', $this->workflow( First::class ) )->wait_for_agent_group()->dispatch( [ 'items' => [] ] );

		$this->assert_status( 'completed', $id );
		$this->assertSame( [], $this->state_of( $id )['agent_results'] );
	}

	public function test_any_outlives_failures_and_takes_the_first_to_complete(): void {
		[ $a, $b, $c ] = $ids = $this->gates( 3 );
		$id            = $this->workflow()->wait_for_workflows( $ids, WaitMode::Any, 'winner' )->dispatch();

		Queuety::cancel_workflow( $a );
		$status = Queuety::workflow_status( $id );
		$this->assertSame( [ 'workflow', 'any', [ "$a", "$b", "$c" ] ], [ $status->wait_type, $status->wait_mode, $status->waiting_for ] );
		$this->assertSame( [ "$b", "$c" ], $status->wait_details['remaining'] );
		Queuety::signal( $c, 'go' );

		$this->assertSame( [ 'winner' => [ $c => [ 'n' => 3 ] ] ], $this->state_of( $id ) );
	}

	public function test_any_counts_a_workflow_that_failed_and_was_retried(): void {
		$flaky = $this->workflow( Throws::class )->max_attempts( 1 )->dispatch();
		$id    = $this->workflow()->wait_for_workflows( [ $flaky, ...$this->gates( 1 ) ], WaitMode::Any )->dispatch();
		$this->flush();

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $flaky );
		$this->flush();

		$this->assertSame( [ 'throws' => true ], $this->state_of( $id ) );
	}

	public function test_a_step_that_fails_on_its_own_output_does_not_start_its_workflows_again_on_a_retry(): void {
		$id = $this->workflow()->start_workflows( 'items', $this->workflow( First::class ) )->max_state_bytes( 20 )->dispatch( [ 'items' => [ 1, 2 ] ] );
		$this->assertStringContainsString( 'max_state_bytes', $this->error_of( $id ) );
		$before = $this->count_workflows();

		Queuety::retry_workflow( $id );

		$this->assertSame( $before, $this->count_workflows() );
	}

	public function test_a_quorum_fails_once_it_is_out_of_reach(): void {
		$ids = $this->gates( 3 );
		$id  = $this->workflow()->wait_for_workflows( 'ids', WaitMode::Quorum, name: 'vote', quorum: 2 )->dispatch( compact( 'ids' ) );

		Queuety::cancel_workflow( $ids[0] );
		$this->assert_status( 'waiting_for_workflows', $id );
		Queuety::cancel_workflow( $ids[1] );

		$this->assertMatchesRegularExpression( '/vote.*cancelled/', $this->error_of( $id ) );
	}

	public function test_without_a_result_key_states_merge_in_the_order_of_the_list(): void {
		[ $a, $b ] = $this->gates( 2 );
		$id        = $this->workflow()->wait_for_workflows( [ "$a", $b ] )->dispatch();

		Queuety::signal( $b, 'go', [ 'b' => 1 ] );
		Queuety::signal( $a, 'go', [ 'a' => 1 ] );

		$this->assertSame( [ 'n' => 2, 'a' => 1, 'b' => 1 ], $this->state_of( $id ) );
	}

	/** Workflows that complete on the signal `go`. */
	private function gates( int $count ): array {
		return $this->dispatch_many( $count, $this->workflow()->wait_for_signal( 'go' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Costly;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\Scripted;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Returns;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class GuardrailTest extends TestCase {
	/**
	 * @testWith ["max_transitions", 4]
	 *           ["max_cost_units", 9]
	 *           ["max_for_each_items", 3]
	 *           ["max_started_workflows", 3]
	 */
	public function test_a_budget_admits_its_limit_and_no_more( string $budget, int $needed ): void {
		$workflow = fn () => $this->workflow( First::class, Costly::class )->for_each( 'items', Item::class )
			->start_workflows( 'items', Queuety::workflow( 'started' )->wait_for_signal( 'never' ) );
		$within   = $workflow()->$budget( $needed )->dispatch( [ 'items' => [ 1, 2, 3 ] ] );
		$beyond   = $workflow()->$budget( $needed - 1 )->dispatch( [ 'items' => [ 1, 2, 3 ] ] );

		$this->flush();

		$this->assert_status( 'completed', $within );
		$this->assertStringContainsString( $budget, $this->error_of( $beyond ) );
		$this->assertSame( 3, $this->count_workflows( 'waiting_for_signal' ) );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
	}

	public function test_max_transitions_ends_an_endless_loop_without_retrying(): void {
		$id = $this->workflow()->then( Returns::class, 'top' )->max_transitions( 5 )->dispatch( [ 'output' => [ '_next_step' => 'top' ] ] );

		$this->flush();

		$this->assert_status( 'failed', $id );
		$this->assertSame( 5, $this->count_events( $id, 'completed' ) );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
	}

	public function test_max_state_bytes_holds_for_the_payload_and_for_signals(): void {
		$workflow = $this->workflow()->wait_for_signal( 'go' )->max_state_bytes( 20 );
		$fits     = [ 'text' => '123456789' ];
		$too_long = [ 'text' => '1234567890' ];
		$this->assertSame( 20, strlen( json_encode( $fits ) ) );

		$this->assert_throws( RuntimeException::class, 'max_state_bytes', static fn () => $workflow->dispatch( $too_long ) );
		$id = $workflow->dispatch( $fits + [ '_private' => str_repeat( 'x', 100 ) ] );
		Queuety::signal( $id, 'go', $too_long );

		$this->assertStringContainsString( 'max_state_bytes', $this->error_of( $id ) );
		$this->assertSame( $fits, $this->state_of( $id ) );
	}

	public function test_the_status_shows_the_version_the_hash_and_the_usage(): void {
		$workflow = fn ( string $version ) => $this->workflow( First::class, Costly::class )->version( $version )->max_cost_units( 50 );
		$ids      = array_map( static fn ( string $version ) => $workflow( $version )->dispatch(), [ 'v1', 'v1', 'v2' ] );

		$this->flush();

		[ $one, $same, $other ] = array_map( Queuety::workflow_status( ... ), $ids );
		$this->assertSame( 'v1', $one->definition_version );
		$this->assertSame( $one->definition_hash, $same->definition_hash );
		$this->assertNotSame( $one->definition_hash, $other->definition_hash );
		$this->assertSame( [ 50, 6, 2 ], [ $one->budget['max_cost_units'], $one->budget['cost_units'], $one->budget['transitions'] ] );
	}

	public function test_an_idempotency_key_outlasts_its_workflow_and_compares_exactly(): void {
		$id = $this->workflow( First::class )->idempotency_key( 'aB3' )->dispatch();
		$this->flush();

		$again = $this->workflow( Second::class )->idempotency_key( 'aB3' )->dispatch();

		$this->assertSame( [ $id, 1 ], [ $again, $this->count_workflows() ] );
		$this->assertSame( 'aB3', Queuety::workflow_status( $id )->idempotency_key );
		array_map( fn ( string $key ) => $this->workflow( First::class )->idempotency_key( $key )->dispatch(), [ 'Ab3', 'ab3', 'áB3' ] );
		$this->assertSame( 4, $this->count_workflows() );
	}

	public function test_the_idempotency_key_of_a_workflow_with_another_name_is_refused(): void {
		$id     = Queuety::workflow( 'fulfil' )->then( First::class )->idempotency_key( 'order:7' )->dispatch();
		$refund = Queuety::workflow( 'refund' )->then( Second::class )->idempotency_key( 'order:7' );

		$this->assert_throws( \RuntimeException::class, "'order:7' belongs to workflow $id, 'fulfil', so 'refund'", $refund->dispatch( ... ) );

		$this->assertSame( 1, $this->count_workflows() );
	}

	public function test_pruning_keeps_the_payload_and_what_recent_steps_wrote(): void {
		$id = $this->workflow( First::class, Second::class, Third::class )->prune_state_after()->dispatch( [ 'input' => 1 ] );

		$this->flush();

		$this->assertSame( [ 'input' => 1, 'second' => true, 'third' => true ], $this->state_of( $id ) );
	}

	public function test_pruning_keeps_a_key_that_a_newer_step_rewrote(): void {
		$script = [ [ 'a' => 1, 'b' => 1 ], [ 'c' => 2 ], [ 'a' => 3 ] ];
		$id     = $this->workflow( ...array_fill( 0, 3, Scripted::class ) )->prune_state_after( 2 )->dispatch( compact( 'script' ) );

		$this->flush();

		$this->assertSame( [ 'script' => [], 'a' => 3, 'c' => 2 ], $this->state_of( $id ) );
	}

	public function test_pruning_leaves_a_loop_its_counter_and_a_join_all_its_branches(): void {
		$loop = $this->workflow()->then( Counts::class, 'top' )->repeat_until( 'top', 'count', 5, max_iterations: 9 )->prune_state_after( 1 )->dispatch();
		$join = $this->workflow( Third::class )->parallel( [ First::class, Second::class ] )->prune_state_after( 1 )->dispatch();

		$this->flush();

		$this->assertSame( [ 'count' => 5 ], $this->state_of( $loop ) );
		$this->assertSame( [ 'first' => true, 'second' => true ], $this->state_of( $join ) );
	}
}

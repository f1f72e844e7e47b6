<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Enums\ForEachMode;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\NextPage;
use QueuetyTests\Flow\Handlers\Sum;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class ForEachTest extends TestCase {
	public function test_the_results_are_stored_in_the_order_of_the_items(): void {
		$items = [ 'a', [ 'price' => 1.0 ], null ];
		$id    = $this->each()->then( First::class )->dispatch( compact( 'items' ) );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$each = Journal::data( 'First' )[0]['each'];
		$this->assertSame( [ 'mode' => 'all', 'quorum' => null, 'total' => 3, 'succeeded' => 3, 'failed' => 0 ], array_slice( $each, 0, 5 ) );
		$this->assertSame( $items, array_column( $each['results'], 'item' ) );
		$this->assertSame( [ 'saw' => [ 'price' => 1.0 ], 'at' => 1 ], $each['results'][1]['output'] );
		$this->assertSame( [], $each['failures'] );
	}

	public function test_the_result_key_follows_the_step_name_by_default(): void {
		$id = $this->workflow()->for_each( 'items', Item::class, name: 'pages' )->dispatch( [ 'items' => [ 'a' ] ] );

		$this->flush();

		$this->assertSame( [ 'items', 'pages_results' ], array_keys( $this->state_of( $id ) ) );
	}

	/**
	 * @testWith [{"items": []}, ""]
	 *           [{"items": null}, ""]
	 *           [{}, ""]
	 *           [{"items": {"7": "a", "x": "b"}}, "a+b"]
	 */
	public function test_items_may_be_absent_or_have_keys( array $payload, string $sum ): void {
		$id = $this->each( reducer_class: Sum::class )->dispatch( $payload );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( $sum, $this->state_of( $id )['sum'] );
	}

	public function test_an_item_has_attempts_of_its_own_and_a_retry_keeps_what_succeeded(): void {
		$id = $this->each( reducer_class: Sum::class )->max_attempts( 2 )->dispatch( [ 'items' => [ 'a', 'bad', 'c' ] ] );
		$this->flush();
		$this->assertSame( 'bad is broken', $this->error_of( $id ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'a' => 1, 'bad' => 3, 'c' => 1 ], array_count_values( Journal::data( 'Item' ) ) );
		$this->assertSame( 'a+bad+c', $this->state_of( $id )['sum'] );
		$this->assertSame( 0, $this->state_of( $id )['each']['failed'] );
	}

	public function test_first_success_runs_no_item_after_the_winner(): void {
		$id = $this->each( mode: ForEachMode::FirstSuccess )->dispatch( [ 'items' => [ 'bad', 'b', 'c', 'd' ] ] );

		$this->flush();

		$this->assertSame( [ 'bad', 'b' ], Journal::data( 'Item' ) );
		$each = $this->state_of( $id )['each'];
		$this->assertSame( [ 'saw' => 'b', 'at' => 1 ], $each['winner']['output'] );
		$this->assertSame( [ 'bad is broken' ], array_column( $each['failures'], 'error_message' ) );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
	}

	public function test_a_quorum_settles_as_soon_as_it_is_met(): void {
		$id = $this->each( mode: ForEachMode::Quorum, quorum: 20 )->dispatch( [ 'items' => range( 1, 100 ) ] );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( range( 1, 20 ), Journal::data( 'Item' ) );
	}

	public function test_a_quorum_fails_as_soon_as_it_is_out_of_reach(): void {
		$id = $this->each( mode: ForEachMode::Quorum, quorum: 2, name: 'vote' )->dispatch( [ 'items' => [ 'bad 1', 'bad 2', 'c' ] ] );

		$this->flush();

		$this->assertMatchesRegularExpression( '/vote.*2 of 3.*bad 2 is broken/', $this->error_of( $id ) );
		$this->assertSame( [ 'bad 1', 'bad 2' ], Journal::data( 'Item' ) );
	}

	public function test_first_success_fails_when_every_item_does(): void {
		$id = $this->each( mode: ForEachMode::FirstSuccess )->dispatch( [ 'items' => [ 'bad 1', 'bad 2' ] ] );

		$this->flush();

		$this->assert_status( 'failed', $id );
		$this->assertCount( 2, Journal::calls( 'Item' ) );
	}

	public function test_a_loser_that_ends_in_the_next_round_does_not_count_there(): void {
		$id   = $this->paged( mode: ForEachMode::FirstSuccess )->dispatch( [ 'pages' => [ [ 'gated', 'b' ], [ 'c' ] ] ] );
		$slow = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Item' );
		array_map( $this->run_one( ... ), [ 'b', 'the reducer', 'the next page' ] );

		Gate::open();
		$slow->finish();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'b', 'c' ], array_column( array_column( Journal::data( 'Sum' ), 'winner' ), 'item' ) );
	}

	public function test_a_paged_import_runs_every_page(): void {
		$id = $this->paged()->dispatch( [ 'pages' => [ [ 'a', 'b' ], [ 'c', 'd' ], [], [ 'e' ] ] ] );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'a', 'b', 'c', 'd', 'e' ], Journal::data( 'Item' ) );
		$this->assertSame( [ 2, 2, 0, 1 ], array_column( Journal::data( 'Sum' ), 'succeeded' ) );
	}

	public function test_a_reducer_can_choose_the_next_step(): void {
		$workflow = $this->each( reducer_class: Sum::class )->then( First::class )->then( Second::class, 'end' );
		$workflow->dispatch( [ 'items' => [ 'a' ], 'reducer_output' => [ '_next_step' => 'end' ] ] );

		$this->flush();

		$this->assertSame( [ 'Item', 'Sum', 'Second' ], Journal::names() );
	}

	public function test_a_retry_after_the_reducer_failed_runs_no_item_again(): void {
		$id = $this->each( reducer_class: Sum::class )->dispatch( [ 'items' => [ 'a', 'b' ], 'reducer_throws' => true ] );
		$this->flush();
		$this->assertSame( 'the reducer is broken', $this->error_of( $id ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'Item', 'Item', 'Sum', 'Sum' ], Journal::names() );
		$this->assertSame( 'a+b', $this->state_of( $id )['sum'] );
	}

	public function test_the_last_item_ending_during_a_pause_starts_nothing(): void {
		$id   = $this->each( reducer_class: Sum::class )->dispatch( [ 'items' => [ 'gated' ] ] );
		$slow = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Item' );

		Queuety::pause_workflow( $id );
		Gate::open();
		$slow->finish();
		$this->assertSame( [ 'Item' ], Journal::names() );
		Queuety::resume_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'Item', 'Sum' ], Journal::names() );
		$this->assert_status( 'completed', $id );
	}

	private function each( mixed ...$options ): WorkflowBuilder {
		return $this->workflow()->max_attempts( 1 )->for_each( 'items', Item::class, 'each', ...$options );
	}

	private function paged( mixed ...$options ): WorkflowBuilder {
		return $this->workflow()->then( NextPage::class, 'page' )
			->for_each( 'items', Item::class, ...$options, reducer_class: Sum::class )
			->repeat_while( 'page', 'more' );
	}
}

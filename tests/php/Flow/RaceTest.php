<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Enums\WaitMode;
use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

/** Whatever races a wait wakes the workflow exactly once. */
final class RaceTest extends TestCase {
	public function test_signals_from_two_processes_race_each_other_and_the_wait(): void {
		$ids  = $this->dispatch_many( 200, $this->workflow( First::class )->wait_for_signals( [ 'a', 'b' ] )->then( Counts::class ) );
		$send = 'foreach ( $ids as $id ) { Queuety::signal( $id, $name ); }';
		$work = 'for ( $job = 0; $job < 100; $job++ ) { Queuety::worker()->run( once: true ); }';

		$this->race( [ [ $send, [ 'ids' => $ids, 'name' => 'a' ] ], [ $send, [ 'ids' => $ids, 'name' => 'b' ] ], [ $work, [] ], [ $work, [] ] ] );
		$this->flush();

		$this->assertSame( 200, $this->count_workflows( 'completed' ) );
		$this->assertEqualsCanonicalizing( range( 1, 200 ), array_column( Journal::data( 'Counts' ), 'n' ) );
	}

	public function test_an_approval_races_a_rejection(): void {
		$ids = $this->dispatch_many( 100, $this->workflow()->wait_for_decision()->then( Counts::class ) );

		$code = 'foreach ( $ids as $id ) { try { Queuety::$reply( $id ); } catch ( RuntimeException ) { Support\Journal::record( "refused" ); } }';
		$this->race( [ [ $code, [ 'ids' => $ids, 'reply' => 'approve_workflow' ] ], [ $code, [ 'ids' => $ids, 'reply' => 'reject_workflow' ] ] ] );
		$this->flush();

		$this->assertCount( 100, Journal::calls( 'refused' ) );
		$this->assertEqualsCanonicalizing( range( 1, 100 ), array_column( Journal::data( 'Counts' ), 'n' ) );
	}

	public function test_the_ends_of_started_workflows_race_each_other_and_the_wait(): void {
		$this->await_workers( $this->work( '--workers=3' ), 3 );
		$start = fn () => $this->workflow()->start_agents( 'items', $this->workflow( First::class ) )->then( Second::class );

		foreach ( [ WaitMode::All, WaitMode::Any, WaitMode::Quorum ] as $mode ) {
			$workflow = $start()->wait_for_agent_group( mode: $mode, quorum: WaitMode::Quorum === $mode ? 2 : null )->then( Counts::class );
			$this->dispatch_many( 60, $workflow, [ 'items' => [ 1, 2, 3 ], 'mode' => $mode->value ] );
		}
		Wait::until( fn () => 720 === $this->count_workflows( 'completed' ), 'every workflow to complete', 60, 0.1 );

		$seen = array_map( static fn ( array $state ) => "$state[mode] " . count( $state['agent_results'] ), Journal::data( 'Counts' ) );
		$this->assertEquals( [ 'all 3' => 60, 'any 1' => 60, 'quorum 2' => 60 ], array_count_values( $seen ) );
	}

	public function test_the_end_of_a_child_races_the_cancel_of_its_parent(): void {
		$child    = $this->workflow()->wait_for_signal( 'go' );
		$parents  = $this->dispatch_many( 100, $this->workflow()->run_workflow( 'inner', $child )->wait_for_signal( 'never' )->on_cancel( Alert::class ) );
		$children = $this->db->column( 'SELECT id FROM {workflows} WHERE parent_workflow_id IS NOT NULL ORDER BY id' );

		$this->race(
			[
				[ 'array_map( Queuety::cancel_workflow( ... ), $parents );', compact( 'parents' ) ],
				[ 'foreach ( array_reverse( $children ) as $id ) { Queuety::signal( $id, "go" ); }', compact( 'children' ) ],
			]
		);

		$this->assertSame( [ 'cancelled' ], array_unique( array_map( $this->status_of( ... ), $parents ) ) );
		$this->assertSame( 200, $this->count_workflows( 'cancelled' ) + $this->count_workflows( 'completed' ) );
		$this->assertSame( range( 1, 100 ), array_column( Journal::data( 'Alert' ), 'n' ) );
	}

	public function test_four_processes_dispatch_one_workflow_for_each_idempotency_key(): void {
		$dispatch = 'foreach ( range( 1, 50 ) as $key ) {
			Support\Journal::record( "id", Queuety::workflow( "test" )->then( Handlers\First::class )->idempotency_key( "k$key" )->dispatch() );
		}';

		$this->race( array_fill( 0, 4, [ $dispatch, [] ] ) );

		$this->assertSame( array_fill( 0, 50, 4 ), array_values( array_count_values( Journal::data( 'id' ) ) ) );
		$this->assertSame( [ 50, 50 ], [ $this->count_workflows(), $this->count_jobs( 'pending' ) ] );
	}

	/** Runs each snippet, with its variables, in a process of its own. They start together. */
	private function race( array $snippets ): void {
		$start     = 'Support\Journal::record( "ready" ); Support\Gate::pass( "start" );';
		$processes = array_map( fn ( array $snippet ) => $this->standalone( $start . $snippet[0], $snippet[1] ), $snippets );
		Journal::await( 'ready', count( $snippets ) );
		Gate::open( 'start' );
		array_map( static fn ( Process $process ) => $process->finish(), $processes );
	}
}

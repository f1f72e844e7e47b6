<?php

declare(strict_types=1);

namespace QueuetyTests\Machines;

use DomainException;
use Queuety\Queuety;
use QueuetyTests\Machines\Handlers\Configured;
use QueuetyTests\Machines\Handlers\IsApproved;
use QueuetyTests\Machines\Handlers\Plans;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class LifecycleTest extends MachineTestCase {
	public function test_events_and_an_action_move_it_to_its_end(): void {
		$id = $this->session()->version( 'v1' )->dispatch( [ 'price' => 1.0 ] );
		$this->assert_at( 'idle', 'waiting_event', $id );
		$this->assertSame( [ 'ask' ], Queuety::machine_status( $id )->available_events );

		Queuety::machine_event( $id, 'ask', [ 'text' => 'Hi', '_private' => 1 ] );
		$this->assert_at( 'planning', 'running', $id );
		$this->assertSame( Plans::class, Queuety::machine_status( $id )->current_action );

		$this->assertSame( 1, $this->flush() );
		$this->assert_at( 'review', 'waiting_event', $id );
		$this->assertSame( [ [ [ 'price' => 1.0, 'text' => 'Hi' ], 'ask', [ 'text' => 'Hi', '_private' => 1 ] ] ], Journal::data( 'Plans' ) );

		Queuety::machine_event( $id, 'approve', [ 'ok' => true ] );
		$state = [ 'price' => 1.0, 'text' => 'Hi', 'plans' => 1, 'ok' => true ];
		$this->assert_at( 'done', 'completed', $id );
		$this->assertSame( [ [ $state, [ 'ok' => true ], 'approve' ] ], Journal::data( 'IsApproved' ) );
		$this->assert_includes(
			[ 'machine_id' => $id, 'name' => 'session', 'state' => $state, 'available_events' => [], 'definition_version' => 'v1' ]
				+ [ 'error_message' => null, 'current_action' => null, 'terminal_status' => 'completed' ],
			get_object_vars( Queuety::machine_status( $id ) )
		);
		$this->assertSame( [], Queuety::list_workflows() );
	}

	/**
	 * @testWith ["refuse", "refused", "failed"]
	 *           ["drop", "dropped", "cancelled"]
	 */
	public function test_a_terminal_state_gives_its_status_and_takes_no_event( string $event, string $state, string $status ): void {
		Queuety::machine_event( $id = $this->in_review(), $event );

		$this->assert_throws( RuntimeException::class, $status, static fn () => Queuety::machine_event( $id, 'again' ) );
		$this->assert_at( $state, $status, $id );
	}

	public function test_a_refused_event_changes_nothing(): void {
		$id   = $this->in_review();
		$send = static fn ( string $event, array $payload ) => static fn () => Queuety::machine_event( $id, $event, $payload );

		$this->assert_throws( RuntimeException::class, 'ask.*review', $send( 'ask', [ 'x' => 1 ] ) );
		$this->assert_throws( RuntimeException::class, 'approve.*review', $send( 'approve', [ 'ok' => false ] ) );
		$this->assert_throws( DomainException::class, 'no verdict', $send( 'approve', [ 'ok' => 'throw' ] ) );
		$this->assert_throws( \InvalidArgumentException::class, 'NaN', $send( 'again', [ 'x' => NAN ] ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::machine_event( 999, 'ask' ) );

		$this->assert_at( 'review', 'waiting_event', $id );
		$this->assertSame( [ 'plans' => 1 ], Queuety::machine_status( $id )->state );
	}

	public function test_no_event_is_taken_while_an_action_is_due(): void {
		$id = $this->asked();

		$this->assert_throws( RuntimeException::class, 'running', static fn () => Queuety::machine_event( $id, 'planned' ) );
	}

	/**
	 * @testWith ["planned", "review", "waiting_event"]
	 *           [{"note": 1}, "planning", "waiting_event"]
	 *           ["", "planning", "waiting_event"]
	 *           ["unheard_of", "planning", "failed"]
	 */
	public function test_an_action_emits_an_event_or_leaves_the_machine_waiting( array|string $returns, string $state, string $status ): void {
		$id = $this->asked( [ 'returns' => $returns ], $this->session()->max_attempts( 1 ) );

		$this->flush();

		$this->assert_at( $state, $status, $id );
	}

	public function test_the_event_of_an_action_passes_guards_and_reaches_the_next_action(): void {
		$emit    = [ 'class' => Configured::class, 'payload' => [ 'total' => 50, '_event' => 'priced', '_event_payload' => [ 'by' => 'Ada' ] ] ];
		$from    = static fn ( int $total ) => [ 'class' => Configured::class, 'payload' => [ 'at_least' => $total ] ];
		$machine = Queuety::machine( 'order' )
			->state( 'pricing' )->action( $emit )->on( 'priced', 'large', $from( 100 ) )->on( 'priced', 'medium', $from( 10 ) )->on( 'priced', 'small' )
			->state( 'large' )->state( 'small' )
			->state( 'medium' )->action( Plans::class )->on( 'planned', 'ready' )
			->state( 'ready' );
		$id      = $machine->dispatch();

		$this->flush();

		$this->assert_at( 'ready', 'waiting_event', $id );
		$this->assertSame( [ [ [ 'total' => 50 ], 'priced', [ 'by' => 'Ada' ] ] ], Journal::data( 'Plans' ) );
	}

	public function test_an_action_that_uses_up_its_attempts_fails_the_machine(): void {
		$id = $this->asked( [ 'how' => 'throw' ], $this->session()->max_attempts( 2 ) );

		$this->flush();

		$this->assert_at( 'planning', 'failed', $id );
		$this->assertSame( 'no plan', Queuety::machine_status( $id )->error_message );
		$this->assertCount( 2, Journal::calls( 'Plans' ) );
	}

	public function test_a_retry_of_the_buried_action_takes_a_failed_machine_further(): void {
		$id = $this->asked( [ 'how' => 'throw' ], $this->session()->max_attempts( 1 ) );
		$this->flush();
		Gate::open( 'fixed' );

		Queuety::retry( Queuety::machine_trace( $id )['jobs'][0]['id'] );
		$this->flush();

		$this->assert_at( 'review', 'waiting_event', $id );
		$this->assertNull( Queuety::machine_status( $id )->error_message );
	}

	public function test_an_action_that_kills_its_worker_fails_the_machine(): void {
		$id = $this->asked( [ 'how' => 'die' ], $this->session()->max_attempts( 1 ) );

		$this->standalone( 'Queuety::run_worker_pool( 1 );' );

		Wait::until( static fn () => 'running' !== Queuety::machine_status( $id )->status->value, 'the machine to end' );
		$this->assert_at( 'planning', 'failed', $id );
	}

	public function test_a_state_runs_its_action_each_time_it_is_entered(): void {
		$id = $this->in_review();

		Queuety::machine_event( $id, 'again' );
		$this->flush();

		$this->assertSame( [ 'plans' => 2 ], Queuety::machine_status( $id )->state );
	}

	public function test_of_racing_events_one_wins(): void {
		$ids  = array_map( fn () => $this->session()->dispatch(), range( 1, 30 ) );
		$code = 'Support\Journal::record( "ready" ); Support\Gate::pass();
			foreach ( $ids as $id ) { try { Queuety::machine_event( $id, "ask" ); echo "+"; } catch ( \RuntimeException ) {} }';

		$senders = array_map( fn () => $this->standalone( $code, [ 'ids' => $ids ] ), range( 1, 3 ) );
		Journal::await( 'ready', 3 );
		Gate::open();

		$this->assertSame( str_repeat( '+', 30 ), implode( array_map( static fn ( Process $sender ) => $sender->finish(), $senders ) ) );
		$this->assertSame( 30, $this->flush() );
	}

	public function test_a_machine_and_a_workflow_with_one_id_are_not_confused(): void {
		$workflow = Queuety::workflow( 'w' )->wait_for_signal( 'go' )->dispatch();
		$machine  = Queuety::machine( 'm' )->state( 'a' )->on( 'go', 'b', IsApproved::class )->state( 'b' )->dispatch();

		Queuety::machine_event( $machine, 'go', [ 'ok' => true ] );

		$this->assert_status( 'waiting_for_signal', $workflow );
		$this->assertSame( [ 'm' ], array_column( Queuety::list_machines(), 'name' ) );
		$this->assertSame( [ '0 workflow_waiting' ], $this->outline( $workflow ) );
	}
}

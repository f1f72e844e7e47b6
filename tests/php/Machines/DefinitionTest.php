<?php

declare(strict_types=1);

namespace QueuetyTests\Machines;

use Closure;
use InvalidArgumentException;
use Queuety\Enums\Priority;
use Queuety\Enums\StateMachineStatus;
use Queuety\Queuety;
use Queuety\StateMachineBuilder as Builder;
use QueuetyTests\Machines\Handlers\IsApproved;
use QueuetyTests\Machines\Handlers\Plans;
use RuntimeException;

final class DefinitionTest extends MachineTestCase {
	public static function faults(): array {
		return [
			'no state'             => [ RuntimeException::class, 'state', static fn ( Builder $m ) => $m ],
			'an unknown target'    => [ RuntimeException::class, 'nowhere', static fn ( Builder $m ) => $m->state( 'a' )->on( 'go', 'nowhere' ) ],
			'an unknown beginning' => [ RuntimeException::class, 'initial', static fn ( Builder $m ) => $m->initial( 'nowhere' )->state( 'a' ) ],
			'on() before state()'  => [ RuntimeException::class, 'state', static fn ( Builder $m ) => $m->on( 'go', 'a' ) ],
			'an action at an end'  => [
				RuntimeException::class,
				"ends at 'a', so its action",
				static fn ( Builder $m ) => $m->state( 'a', StateMachineStatus::Completed )->action( Plans::class ),
			],
			'an end that runs'     => [
				InvalidArgumentException::class,
				'terminal',
				static fn ( Builder $m ) => $m->state( 'a', StateMachineStatus::Running ),
			],
			'a blank name'         => [ InvalidArgumentException::class, 'name', static fn ( Builder $m ) => $m->state( ' ' ) ],
			'a long name'          => [ InvalidArgumentException::class, 'name', static fn ( Builder $m ) => $m->state( str_repeat( 'a', 300 ) ) ],
			'no class'             => [ InvalidArgumentException::class, 'class', static fn ( Builder $m ) => $m->state( 'a' )->action( [ 'payload' => [] ] ) ],
		];
	}

	/** @dataProvider faults */
	public function test_a_faulty_definition_is_refused( string $class, string $cause, Closure $define ): void {
		$this->assert_throws( $class, $cause, static fn () => $define( Queuety::machine( 'm' ) )->dispatch() );

		$this->assertSame( [], Queuety::list_machines() );
	}

	public function test_it_begins_in_the_first_state_or_the_initial_one(): void {
		$this->assert_at( 'review', 'waiting_event', $this->session()->initial( 'review' )->dispatch() );
		$this->assert_at( 'planning', 'running', $this->session()->initial( 'planning' )->dispatch() );
		$this->assert_at( 'done', 'completed', $this->session()->initial( 'done' )->dispatch() );
	}

	public function test_actions_use_its_queue_priority_and_attempts(): void {
		$this->asked( [], $this->session()->on_queue( 'agents' )->with_priority( Priority::High )->max_attempts( 7 ) );

		$this->assertSame(
			[ [ 'queue' => 'agents', 'priority' => 2, 'max_attempts' => 7 ] ],
			$this->db->rows( 'SELECT queue, priority, max_attempts FROM {jobs}' )
		);
	}

	public function test_a_serialized_definition_has_the_form_of_the_original_and_runs(): void {
		$definition = json_decode( json_encode( $this->session()->build_runtime_definition() ), true );

		$this->assert_has_keys( 'name initial_state states queue priority max_attempts definition_version definition_hash', $definition );
		$this->assert_includes(
			[ 'name' => 'planning', 'action' => [ 'class' => Plans::class, 'payload' => [] ], 'action_class' => Plans::class, 'terminal_status' => null ],
			$definition['states']['planning']
		);
		$this->assert_includes(
			[ 'event' => 'approve', 'target_state' => 'done', 'guard_class' => IsApproved::class, 'name' => 'approve' ],
			$definition['states']['review']['transitions'][0]
		);

		$id = Queuety::dispatch_state_machine_definition( $definition, [ 'plans' => 5 ] );
		Queuety::machine_event( $id, 'ask' );
		$this->flush();

		$this->assertSame( [ 'plans' => 6 ], Queuety::machine_status( $id )->state );
		$this->assertSame( $definition['definition_hash'], Queuety::machine_status( $id )->definition_hash );
		$this->assert_throws( InvalidArgumentException::class, 'name', static fn () => Queuety::dispatch_state_machine_definition( [] ) );
	}

	public function test_an_idempotency_key_gives_one_machine_and_is_apart_from_those_of_workflows(): void {
		Queuety::workflow( 'w' )->wait_for_signal( 'go' )->idempotency_key( 'chat-1' )->dispatch();
		$id         = $this->session()->idempotency_key( 'chat-1' )->dispatch();
		$definition = $this->session()->build_runtime_definition();

		$other = Queuety::machine( 'other' )->state( 'new' )->idempotency_key( 'chat-1' );
		$this->assert_throws( \RuntimeException::class, "belongs to machine $id.*'other'", $other->dispatch( ... ) );
		$this->assertSame( $id, Queuety::dispatch_state_machine_definition( $definition, [], [ 'idempotency_key' => 'chat-1' ] ) );
		$this->assertSame( [ 'chat-1' ], array_column( Queuety::list_machines(), 'idempotency_key' ) );
		$this->assertNotSame( $id, $this->session()->idempotency_key( 'CHAT-1' )->dispatch() );
	}

	public function test_a_number_counts_as_an_idempotency_key(): void {
		$definition = Queuety::machine( 'order' )->state( 'open' )->build_runtime_definition();
		$dispatch   = static fn ( int|string $key ) => Queuety::dispatch_state_machine_definition( $definition, [], [ 'idempotency_key' => $key ] );

		$this->assertSame( [ 1, 1, 1, 2 ], array_map( $dispatch, [ 42, 42, '42', 43 ] ) );
	}
}

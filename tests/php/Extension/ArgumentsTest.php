<?php

namespace QueuetyTests\Extension;

use Closure;
use Error;
use Queuety\Enums\LogEvent;
use Queuety\Enums\Priority;
use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\TestCase;
use RuntimeException;
use stdClass;
use TypeError;

/** This file leaves strict_types off, as most plugins do. */
final class ArgumentsTest extends TestCase {
	public function test_named_arguments_work_in_any_order(): void {
		$other = Queuety::workflow( name: 'other' )->then( handler_class: First::class )->dispatch();
		$id    = Queuety::workflow( name: 'named' )
			->then( name: 'one', handler_class: Second::class )
			->delay( days: 0 )
			->wait_for_workflow( name: 'join', workflow: $other )
			->wait_for_signal( correlation_key: 'k', name: 'go' )
			->must_complete_within( days: 1 )
			->on_deadline( handler_class: Alert::class )
			->on_cancel( handler_class: Alert::class )
			->on_queue( queue: 'mail' )
			->with_priority( priority: Priority::High )
			->max_attempts( max: 2 )
			->dispatch( initial_payload: [ 'k' => 1 ] );

		Queuety::worker()->flush( queue_name: [ 'default', 'mail' ] );
		Queuety::signal( data: [ 'k' => 1 ], name: 'go', workflow_id: $id );

		$this->assertSame( WorkflowStatus::Completed, Queuety::workflow_status( workflow_id: $id )->status );
	}

	public function test_scalars_coerce(): void {
		$id = Queuety::workflow( 2027 )->delay( '30', 1.0, true )->wait_for_signal( 5 )->max_attempts( '2' )->dispatch();
		$this->assertSame( '2027', Queuety::workflow_status( "$id" )->name );
		$this->assertEqualsWithDelta( 3690, $this->due_in( $id ), 2 );

		Queuety::pause_workflow( "$id" );
		Queuety::resume_workflow( (float) $id );
		Queuety::signal( "$id", 5 );
		Queuety::run_worker( 'default', 1 );
		Queuety::cancel_workflow( " $id" );

		$this->assert_status( 'cancelled', $id );
		$this->assertNotEmpty( Queuety::logger()->for_workflow( "$id" ) );
	}

	public static function wrong_types(): array {
		return [
			'a word for an id'    => [ 'workflow_id', static fn () => Queuety::workflow_status( 'abc' ) ],
			'an id past 64 bits'  => [ 'workflow_id', static fn () => Queuety::workflow_status( 1e30 ) ],
			'an array for a name' => [ 'name', static fn () => Queuety::workflow( [] ) ],
			'text for a payload'  => [ 'initial_payload', static fn () => Queuety::workflow( 'a' )->then( First::class )->dispatch( 'text' ) ],
			'another enum'        => [ 'priority', static fn () => Queuety::workflow( 'a' )->with_priority( LogEvent::Failed ) ],
			'a namesake case'     => [ 'event', static fn () => Queuety::logger()->for_event( WorkflowStatus::Failed ) ],
			'another class'       => [ 'conn', static fn () => Queuety::init( new stdClass() ) ],
			'a missing argument'  => [ 'argument', static fn () => Queuety::signal( 1 ) ],
		];
	}

	/** @dataProvider wrong_types */
	public function test_a_wrong_type_is_a_type_error( string $cause, Closure $call ): void {
		$this->assert_throws( TypeError::class, $cause, $call );
	}

	public function test_an_unknown_named_argument_is_an_error(): void {
		$this->assert_throws( Error::class, 'weeks', fn () => $this->workflow()->delay( weeks: 1 ) );
	}

	public function test_exceptions_point_at_the_caller(): void {
		try {
			$line = __LINE__ + 1;
			Queuety::retry_workflow( 404 );
			$this->fail( 'Nothing was thrown.' );
		} catch ( RuntimeException $error ) {
			$this->assertSame( [ __FILE__, $line ], [ $error->getFile(), $error->getLine() ] );
		}
	}
}

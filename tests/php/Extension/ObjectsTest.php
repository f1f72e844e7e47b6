<?php

declare(strict_types=1);

namespace QueuetyTests\Extension;

use Error;
use Queuety\Enums\BackoffStrategy;
use Queuety\Enums\LogEvent;
use Queuety\Enums\Priority;
use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;
use Queuety\Step;
use Queuety\WorkflowBuilder;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\TestCase;
use ReflectionClass;

final class ObjectsTest extends TestCase {
	public function test_the_classes_at_the_centre_are_native(): void {
		foreach ( [ Queuety::class, WorkflowBuilder::class, WorkflowStatus::class, Priority::class, LogEvent::class, Step::class ] as $class ) {
			$this->assertSame( 'queuety', ( new ReflectionClass( $class ) )->getExtensionName(), $class );
		}
	}

	public function test_the_enums_have_the_documented_values(): void {
		$this->assertSame( [ 'Low' => 0, 'Normal' => 1, 'High' => 2, 'Urgent' => 3 ], array_column( Priority::cases(), 'value', 'name' ) );
		$this->assertSame( [ 'fixed', 'linear', 'exponential' ], array_column( BackoffStrategy::cases(), 'value' ) );
		$this->assertSame( WorkflowStatus::WaitingForWorkflows, WorkflowStatus::from( 'waiting_for_workflows' ) );
		$this->assertSame( LogEvent::WorkflowDeadlineExceeded, LogEvent::from( 'workflow_deadline_exceeded' ) );
		$this->assertNull( WorkflowStatus::tryFrom( 'nonsense' ) );
	}

	public function test_a_status_is_read_only_and_can_be_sent_as_json(): void {
		$status = Queuety::workflow_status( $this->workflow( First::class )->dispatch( [ 'a' => 1 ] ) );

		$this->assert_throws( Error::class, 'name', static fn () => $status->name = 'other' );
		$json = json_decode( json_encode( $status ), true );
		$this->assertSame( [ 'test', 'running', [ 'a' => 1 ] ], [ $json['name'], $json['status'], $json['state'] ] );
	}

	public function test_a_dumped_connection_hides_its_password(): void {
		$this->assertStringNotContainsString( $this->credentials()['password'], print_r( Queuety::connection(), true ) );
	}

	public function test_objects_made_in_unusual_ways_do_not_crash_php(): void {
		$process = $this->standalone(
			<<<'PHP'
			$try = static function ( callable $action ) {
				try {
					return $action();
				} catch ( Throwable ) {
					return null;
				}
			};
			$objects = [ Queuety::workflow( 'a' ), Queuety::worker(), Queuety::logger(), Queuety::connection() ];
			foreach ( ( new ReflectionExtension( 'queuety' ) )->getClasses() as $class ) {
				$objects[] = $try( $class->newInstanceWithoutConstructor( ... ) );
				$objects[] = $try( $class->newInstance( ... ) );
			}
			foreach ( array_filter( $objects ) as $object ) {
				$try( static fn () => print_r( clone $object, true ) );
				$try( static fn () => unserialize( serialize( $object ) ) );
				$try( static fn () => print_r( $object, true ) );
				$try( static fn () => $object->then( 'A' ) );
				$try( static fn () => $object->flush( 'empty' ) );
				$try( static fn () => $object->for_job( 1 ) );
				$try( static fn () => Queuety::init( $object ) );
			}
			echo 'survived';
			PHP
		);

		$this->assertStringEndsWith( 'survived', $process->finish() );
	}
}

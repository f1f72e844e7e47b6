<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\ExecutionContext;
use Queuety\Queuety;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Conversion\Handlers\Adapter;
use QueuetyTests\Conversion\Handlers\Item;
use QueuetyTests\Conversion\Handlers\Total;

/** What only a serialized definition can say. */
final class StepOptionsTest extends TestCase {
	public function test_steps_and_hooks_get_their_payloads(): void {
		$adapter = static fn ( string $task ) => [ 'class' => Adapter::class, 'payload' => [ 'task' => $task ] ];
		$steps   = [
			$adapter( 'step' ) + [ 'compensation' => $adapter( 'undo' ) ],
			[ 'type' => 'for_each', 'items_key' => 'items', 'class' => Item::class, 'reducer' => [ 'class' => Total::class, 'payload' => [ 'in euros' ] ] ],
			[ 'type' => 'wait_for_signal', 'signal_names' => [ 'never' ] ],
		];
		$id = $this->dispatch_steps( $steps, [ 'cancel_handler' => $adapter( 'cancelled' ) ] );

		$this->flush();
		Queuety::cancel_workflow( $id );

		$this->assertSame( [ 'step', '0:p', 'total 1 in euros', 'undo', 'cancelled' ], Journal::data( 'test' ) );
		$this->assertSame( [ [], null ], [ ExecutionContext::payload(), ExecutionContext::workflow_id() ] );
	}

	public function test_a_step_has_its_own_queue_priority_and_delay(): void {
		$id = $this->dispatch_steps( [ Adapter::class, [ 'class' => Adapter::class, 'queue' => 'mail', 'priority' => 'high', 'delay' => [ 'hours' => 1 ] ] ] );

		$this->assertSame( 1, $this->flush( [ 'default', 'mail' ] ) );

		$job = $this->jobs_of( $id )[1];
		$this->assertSame( [ 'mail', 2 ], [ $job['queue'], $job['priority'] ] );
		$this->assertEqualsWithDelta( 3600, $this->due_in( $id ), 60 );
	}

	public function test_a_steps_retries_go_before_those_of_its_handler(): void {
		$id = $this->dispatch_steps( [ [ 'class' => RetriesAtOnce::class, 'retry' => [ 'max_attempts' => 7, 'backoff' => [ 0, 900 ] ] ] ] );

		$this->flush();

		$job = $this->jobs_of( $id )[0];
		$this->assertSame( [ 2, 7 ], [ $job['attempts'], $job['max_attempts'] ] );
		$this->assertEqualsWithDelta( 900, $this->due_in( $id ), 60 );
	}

	private function dispatch_steps( array $steps, array $more = [] ): int {
		return Queuety::dispatch_workflow_definition( [ 'name' => 'test', 'steps' => $steps ] + $more, [ 'scene' => 'test', 'items' => [ 'p' ] ] );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use Queuety\Config;
use Queuety\Enums\ForEachMode;
use Queuety\Enums\OverlapPolicy;
use Queuety\Enums\Priority;
use Queuety\Enums\StateMachineStatus;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Conversion\Handlers\A;
use QueuetyTests\Conversion\Handlers\Action;
use QueuetyTests\Conversion\Handlers\Adapter;
use QueuetyTests\Conversion\Handlers\B;
use QueuetyTests\Conversion\Handlers\C;
use QueuetyTests\Conversion\Handlers\Callback;
use QueuetyTests\Conversion\Handlers\Enough;
use QueuetyTests\Conversion\Handlers\Flaky;
use QueuetyTests\Conversion\Handlers\Item;
use QueuetyTests\Conversion\Handlers\Mail;
use QueuetyTests\Conversion\Handlers\Stream;
use QueuetyTests\Conversion\Handlers\Task;
use QueuetyTests\Conversion\Handlers\Total;
use QueuetyTests\Conversion\Handlers\Undo;

/** Leaves work of every kind half done. It runs on Queuety 0.22, and each scene has a queue of its own name. */
final class Scenes {
	private array $ids = [];
	private string $scene;

	/** @return array{workflows: array<string, int>, others: array<string, int>} */
	public static function play(): array {
		$scenes = new self();
		$scenes->sequences();
		$scenes->fan_outs();
		$scenes->waits();
		$scenes->families();
		$scenes->hooks();
		$scenes->answers();
		$scenes->rewinds();
		$scenes->serialized();
		return [ 'workflows' => $scenes->ids, 'others' => self::jobs() + self::machines() ];
	}

	private function flow( string $scene ): WorkflowBuilder {
		$this->scene = $scene;
		return $this->child();
	}

	private function child(): WorkflowBuilder {
		return Queuety::workflow( $this->scene )->on_queue( $this->scene )->max_attempts( 1 );
	}

	/** Dispatches the workflow, and runs that many jobs. */
	private function start( WorkflowBuilder $flow, int $jobs, array $state = [] ): int {
		$this->ids[ $this->scene ] = $flow->dispatch( [ 'scene' => $this->scene ] + $state );
		self::run( $this->scene, $jobs );
		return $this->ids[ $this->scene ];
	}

	private static function run( string $queue, int $jobs ): void {
		for ( ; $jobs > 0; --$jobs ) {
			Queuety::worker()->process_job( Queuety::queue()->claim( $queue ) );
		}
	}

	private static function sql( string $statement ): void {
		$connection = Queuety::connection();
		$tables     = [ '{jobs}' => Config::table_jobs(), '{workflows}' => Config::table_workflows() ];
		$connection->pdo()->exec( strtr( $statement, array_map( $connection->table( ... ), $tables ) ) );
	}

	private function sequences(): void {
		$id = $this->start( $this->flow( 'plain' )->then( A::class )->then( B::class )->then( C::class )->version( 'v1' )->idempotency_key( 'Order/1' ), 1 );
		Queuety::put_artifact( $id, 'report', [ 'url' => 'a/é' ], 'json', 0, [ 'by' => 'a' ] );
		$this->start( $this->flow( 'completed' )->then( A::class ), 1 );
		Queuety::cancel_workflow( $this->start( $this->flow( 'cancelled' )->then( A::class )->compensate_with( Undo::class )->then( B::class ), 1 ) );
		$this->start( $this->flow( 'failed' )->then( A::class )->then( Flaky::class )->then( B::class ), 2 );
		$this->start( $this->flow( 'compensated' )->then( A::class )->compensate_with( Undo::class )->then( Flaky::class )->compensate_on_failure(), 2 );
		$saga = $this->flow( 'saga' )->then( A::class )->compensate_with( Undo::class )->then( B::class )->compensate_with( Undo::class );
		$this->start( $saga->then( Flaky::class )->compensate_on_failure(), 2 );

		$this->start( $this->flow( 'interrupted' )->then( A::class )->then( B::class ), 0 );
		Queuety::queue()->claim( 'interrupted' );
		Queuety::pause_workflow( $this->start( $this->flow( 'paused' )->then( A::class )->then( B::class ), 1 ) );
		Queuety::pause_workflow( $this->start( $this->flow( 'paused_between' )->then( A::class )->then( B::class ), 0 ) );
		self::run( 'paused_between', 1 );
		Queuety::pause_workflow( $id = $this->start( $this->flow( 'queued_twice' )->then( A::class ), 0 ) );
		Queuety::resume_workflow( $id );

		$this->start( $this->flow( 'timer' )->delay( days: 1 )->then( A::class ), 0 );
		$this->start( $this->flow( 'timer_due' )->delay( seconds: 0 )->then( A::class ), 0 );
		$this->start( $this->flow( 'in_time' )->then( A::class )->must_complete_within( days: 1 ), 0 );
		$id = $this->start( $this->flow( 'overdue' )->then( A::class )->must_complete_within( days: 1 )->on_deadline( Callback::class ), 0 );
		self::sql( "UPDATE {workflows} SET deadline_at = UTC_TIMESTAMP() - INTERVAL 1 HOUR WHERE id = $id" );

		$this->start( $this->flow( 'loop' )->then( A::class, 'a' )->repeat_until( 'a', 'a', 3 )->then( B::class ), 3 );
		$this->start( $this->flow( 'endless' )->then( A::class, 'a' )->repeat_until( 'a', 'never', max_iterations: 2 ), 4 );
		$this->start( $this->flow( 'budget' )->then( A::class )->then( B::class )->then( C::class )->max_transitions( 1 ), 1 );
		$this->start( $this->flow( 'pruned' )->then( A::class )->then( B::class )->then( C::class )->prune_state_after( 2 ), 2 );

		$id  = $this->start( $this->flow( 'stream' )->then( Stream::class ), 0 );
		$job = Queuety::queue()->claim( 'stream' );
		Queuety::chunk_store()->append_chunk( $job->id, 0, 'saved', $id, 0 );
	}

	private function fan_outs(): void {
		$this->start( $this->flow( 'parallel' )->parallel( [ A::class, B::class, A::class ] )->then( C::class ), 2 );
		$this->start( $this->flow( 'parallel_failed' )->parallel( [ A::class, Flaky::class, B::class ] ), 2 );
		$this->start( $this->flow( 'parallel_loop' )->then( C::class, 'c' )->parallel( [ A::class, B::class ] )->repeat_until( 'c', 'c', 2 ), 5 );

		$items = [ 'items' => [ 'p', 'q', 'r' ] ];
		$this->start( $this->flow( 'items_ahead' )->for_each( 'items', Item::class, 'all' ), 0, $items );
		$this->start( $this->flow( 'items' )->for_each( 'items', Item::class, 'all' )->then( A::class )->max_cost_units( 4 ), 2, $items );
		Queuety::queue()->claim( 'items' );
		$items = [ 'items' => [ 'p', 'bad', 'r', 's' ] ];
		$this->start( $this->flow( 'items_quorum' )->for_each( 'items', Item::class, 'all', ForEachMode::Quorum, 2 ), 3, $items );
		$this->start( $this->flow( 'items_failed' )->for_each( 'items', Item::class, 'all' ), 3, $items );
		Queuety::retry_workflow( $this->start( $this->flow( 'items_retried' )->for_each( 'items', Item::class, 'all' ), 3, $items ) );
	}

	private function waits(): void {
		Queuety::signal( $this->start( $this->flow( 'signal_ahead' )->wait_for_signal( 'go' )->then( A::class ), 0 ), 'go', [ 'early' => true ] );
		Queuety::signal( $this->start( $this->flow( 'signals' )->wait_for_signals( [ 'one', 'two' ] )->then( A::class ), 1 ), 'one', [ 'first' => 1 ] );
		$twice = $this->flow( 'signal_used' )->wait_for_signal( 'go' )->then( A::class )->wait_for_signal( 'go', step_name: 'again' );
		Queuety::signal( $this->start( $twice, 1 ), 'go' );
		$awaited = [ $this->ids['completed'], $this->ids['plain'] ];
		$this->start( $this->flow( 'watcher' )->wait_for_workflows( $awaited, result_key: 'all' )->then( A::class ), 1 );
	}

	private function families(): void {
		$this->start( $this->flow( 'nested' )->run_workflow( 'child', $this->child()->then( A::class )->then( B::class ) )->then( C::class ), 2 );
		$this->start( $this->flow( 'nested_ahead' )->run_workflow( 'child', $this->child()->then( A::class ) )->then( C::class ), 0 );
		$this->start( $this->flow( 'nested_failed' )->run_workflow( 'child', $this->child()->then( Flaky::class ) )->then( C::class ), 2 );

		$items = [ 'items' => [ 1, 2, 3 ] ];
		$group = $this->flow( 'group' )->start_workflows( 'items', $this->child()->then( A::class ), group_key: 'g' );
		$this->start( $group->wait_for_workflow_group( 'g' ), 2, $items );

		// As if its worker had died after starting two of the three.
		$id  = $this->start( $this->flow( 'half_started' )->start_workflows( 'items', $this->child()->then( A::class ) ), 0, $items );
		$job = Queuety::queue()->claim( 'half_started' );
		$old = Queuety::workflow_manager();
		$old->handle_start_workflows_step( $id, $job->step_index, [ 'items' => [ 1, 2 ] ] + $old->get_state( $id ) );
	}

	private function hooks(): void {
		$items  = [ 'items' => [ 'p', 'q' ] ];
		$reduce = fn ( string $scene ) => $this->flow( $scene )->for_each( 'items', Item::class, 'all', reducer_class: Total::class )->then( A::class );
		$this->start( $reduce( 'reducer' ), 2, $items );
		$this->start( $reduce( 'reduced' ), 3, $items );
		$this->start( $reduce( 'reducer_failed' ), 3, $items + [ 'broken' => true ] );

		$loop = fn ( string $scene ) => $this->flow( $scene )->then( A::class, 'a' )->repeat_until( 'a', condition_class: Enough::class )->then( B::class );
		$this->start( $loop( 'condition' ), 3 );
		$this->start( $loop( 'condition_asked' ), 4 );
	}

	private function answers(): void {
		$this->start( $this->flow( 'decision' )->wait_for_decision()->then( A::class ), 1 );
		Queuety::signal( $this->start( $this->flow( 'decision_ahead' )->then( A::class )->wait_for_decision()->then( B::class ), 0 ), 'rejected' );
		$twice = $this->flow( 'decided' )->wait_for_decision( result_key: 'first' )->then( A::class )->wait_for_decision( name: 'again' );
		Queuety::signal( $this->start( $twice, 1 ), 'approved' );

		$paid = fn ( string $scene ) => $this->flow( $scene )->wait_for_signal( 'paid', correlation_key: 'order' )->then( A::class );
		Queuety::signal( $this->start( $paid( 'correlated' ), 1, [ 'order' => 7 ] ), 'paid', [ 'order' => 8 ] );
		// The first wait has used the newer signal, and the older one is for the second.
		$id = $this->start( $paid( 'correlated_used' )->wait_for_signal( 'paid', 'other', 'again' ), 1, [ 'order' => 7 ] );
		Queuety::signal( $id, 'paid', [ 'order' => 8 ] );
		Queuety::signal( $id, 'paid', [ 'order' => 7 ] );
	}

	private function rewinds(): void {
		$rewind = fn ( WorkflowBuilder $flow, int $jobs, array $state = [] ) => Queuety::rewind_workflow( $this->start( $flow, $jobs, $state ), 0 );
		$items  = [ 'items' => [ 'p', 'q' ] ];
		$rewind( $this->flow( 'rewound' )->then( A::class )->then( B::class )->then( C::class ), 3 );
		$rewind( $this->flow( 'rewound_queued' )->then( A::class )->then( B::class )->then( C::class ), 2 );
		$rewind( $this->flow( 'rewound_parallel' )->then( C::class )->parallel( [ A::class, B::class ] ), 2 );
		$rewind( $this->flow( 'rewound_twins' )->then( C::class )->parallel( [ A::class, B::class, A::class ] ), 2 );
		self::run( 'rewound_twins', 1 );
		$rewind( $this->flow( 'rewound_items' )->then( A::class )->for_each( 'items', Item::class, 'all' ), 4, $items );
		$rewind( $this->flow( 'rewound_amid_items' )->then( A::class )->for_each( 'items', Item::class, 'all' ), 3, $items );
		$rewind( $this->flow( 'rewound_wait' )->then( A::class )->then( B::class )->wait_for_signal( 'go' ), 3 );
		$rewind( $this->flow( 'rewound_child' )->then( A::class )->run_workflow( 'child', $this->child()->then( B::class ) ), 3 );
		$rewind( $this->flow( 'rewound_to_end' )->then( A::class ), 1 );
	}

	/** Its workflow is on a queue that nobody serves, so only what has a queue of its own runs. */
	private function serialized(): void {
		$adapter = static fn ( string $task ) => [ 'class' => Adapter::class, 'payload' => [ 'task' => $task ] ];
		$own     = [ 'queue' => 'options' ];
		$once    = [ 'class' => Enough::class, 'payload' => [ 'rounds' => 1 ] ];
		$steps   = [
			$own + $adapter( 'first' ) + [ 'compensation' => $adapter( 'undo first' ) ],
			$own + $adapter( 'second' ),
			$own + [ 'type' => 'parallel', 'branches' => [ $adapter( 'low' ), $adapter( 'high' ) + [ 'priority' => 'high' ] ] ],
			$own + [ 'class' => A::class, 'name' => 'a' ],
			$own + [ 'type' => 'repeat', 'repeat_mode' => 'until', 'target_step' => 'a', 'condition' => $once ],
			$own + [ 'class' => Flaky::class, 'retry' => [ 'max_attempts' => 1 ] ],
		];

		$definition           = [ 'name' => 'options', 'queue' => 'unserved', 'steps' => $steps, 'compensate_on_failure' => true ];
		$this->ids['options'] = Queuety::dispatch_workflow_definition( $definition, [ 'scene' => 'options' ] );
		self::run( 'options', 1 );
	}

	private static function jobs(): array {
		$load = static fn ( string $scene, string $name ) => [ 'scene' => $scene, 'name' => $name ];
		$job  = static fn ( string $scene, string $name ) => Queuety::dispatch( Task::class, $load( $scene, $name ) )->on_queue( $scene )->max_attempts( 1 );
		$list = static fn ( string $scene, string ...$names ) => array_map(
			static fn ( string $name ) => [ 'handler' => Task::class, 'payload' => $load( $scene, $name ) ],
			$names
		);

		$job( 'jobs', 'done' )->id();
		$ids = [ 'buried' => $job( 'jobs', 'bad' )->id() ];
		self::run( 'jobs', 2 );
		$first = $job( 'jobs', 'interrupted' )->id();
		Queuety::queue()->claim( 'jobs' );
		$job( 'jobs', 'follower' )->after( $first )->id();
		$job( 'jobs', 'heir' )->after( $ids['buried'] )->id();
		$ids['delayed'] = $job( 'jobs', 'delayed' )->delay( 86_400 )->id();
		$ids['unique']  = $job( 'unique', 'a/é' )->unique()->id();
		$ids['class']   = Queuety::dispatch( new Mail( 1.5, Priority::High ) )->on_queue( 'class' )->unique()->id();
		$job( 'held', 'held' )->id();
		Queuety::pause( 'held' );

		$ids['batch'] = Queuety::create_batch( $list( 'batch', 'one', 'two' ) )->name( 'batch' )->on_queue( 'batch' )->then( Callback::class )->dispatch()->id;
		self::run( 'batch', 1 );
		Queuety::chain( $list( 'chain', 'one', 'two', 'bad', 'last' ) )->on_queue( 'chain' )->catch( Callback::class )->dispatch();
		self::run( 'chain', 1 );

		$ids['schedule'] = Queuety::schedule( Task::class, $load( 'schedule', 'a/é' ) )->every( '1 day' )->overlap( OverlapPolicy::Skip )->id();
		Queuety::schedule( 'yearly' )->cron( '0 3 1 7 *' )->id();
		Queuety::schedule( '__queuety_cron_shop_sync', [ 'wp_hook' => 'shop_sync', 'wp_args' => [ 7 ] ] )->every( '3600 seconds' )->id();
		// No scene leads to this event.
		$ids['webhook'] = Queuety::webhook_notifier()->register( 'never.sent', 'https://hooks.example/queuety' );
		self::sql( 'DELETE FROM {jobs} WHERE id = ' . ( $ids['deleted'] = $job( 'jobs', 'deleted' )->id() ) );
		return $ids;
	}

	private static function machines(): array {
		$machine = static fn ( string $scene ) => Queuety::machine( 'order' )->on_queue( $scene )->idempotency_key( $scene )
			->state( 'open' )->on( 'pay', 'charging' )
			->state( 'charging' )->action( Action::class )->on( 'charged', 'done' )
			->state( 'done', StateMachineStatus::Completed )
			->dispatch( [ 'scene' => $scene ] );

		$ids = [ 'machine' => $machine( 'machine' ), 'machine_acting' => $machine( 'machine_acting' ) ];
		Queuety::machine_event( $ids['machine_acting'], 'pay', [ 'sum' => 5 ] );
		return $ids;
	}
}

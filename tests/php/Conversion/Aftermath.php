<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use Queuety\Enums\OverlapPolicy;
use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Conversion\Handlers\A;
use QueuetyTests\Conversion\Handlers\Mail;
use QueuetyTests\Conversion\Handlers\Task;
use RuntimeException;

/** What must become of the `Scenes` once their tables are converted. */
trait Aftermath {
	/** For each scene, what runs in the first flush, and its workflow's status then. */
	private const FIRST = [
		'plain'              => [ 'b, c', 'completed' ],
		'completed'          => [ '', 'completed' ],
		'cancelled'          => [ '', 'cancelled' ],
		'failed'             => [ '', 'failed' ],
		'compensated'        => [ '', 'failed' ],
		'saga'               => [ 'undo b, undo a', 'failed' ],
		'interrupted'        => [ 'a, b', 'completed' ],
		'paused'             => [ '', 'paused' ],
		'paused_between'     => [ '', 'paused' ],
		'queued_twice'       => [ 'a', 'completed' ],
		'timer'              => [ '', 'running' ],
		'timer_due'          => [ 'a', 'completed' ],
		'in_time'            => [ 'a', 'completed' ],
		'overdue'            => [ 'callback', 'failed' ],
		'loop'               => [ 'a, b', 'completed' ],
		'endless'            => [ 'a', 'failed' ],
		'budget'             => [ 'b', 'failed' ],
		'pruned'             => [ 'c', 'completed' ],
		'stream'             => [ 'savedyz', 'completed' ],
		'parallel'           => [ 'a, c', 'completed' ],
		'parallel_failed'    => [ '', 'failed' ],
		'parallel_loop'      => [ 'a, b', 'completed' ],
		'items_ahead'        => [ '0:p, 1:q, 2:r', 'completed' ],
		'items'              => [ '1:q, 2:r, a', 'completed' ],
		'items_quorum'       => [ '2:r', 'completed' ],
		'items_failed'       => [ '', 'failed' ],
		'items_retried'      => [ '', 'failed' ],
		'signal_ahead'       => [ 'a', 'completed' ],
		'signals'            => [ '', 'waiting_for_signal' ],
		'signal_used'        => [ 'a', 'waiting_for_signal' ],
		'watcher'            => [ 'a', 'completed' ],
		'nested'             => [ 'b, c', 'completed' ],
		'nested_ahead'       => [ 'a, c', 'completed' ],
		'nested_failed'      => [ '', 'failed' ],
		'group'              => [ 'a, a', 'completed' ],
		'half_started'       => [ 'a, a, a', 'completed' ],
		'reducer'            => [ '1:q, total 2, a', 'completed' ],
		'reduced'            => [ 'a', 'completed' ],
		'reducer_failed'     => [ '', 'failed' ],
		'condition'          => [ 'enough? 2, a, enough? 3, b', 'completed' ],
		'condition_asked'    => [ 'a, enough? 3, b', 'completed' ],
		'decision'           => [ '', 'waiting_for_signal' ],
		'decision_ahead'     => [ 'a, b', 'completed' ],
		'decided'            => [ 'a', 'waiting_for_signal' ],
		'correlated'         => [ '', 'waiting_for_signal' ],
		'correlated_used'    => [ 'a', 'completed' ],
		'rewound'            => [ 'b, c', 'completed' ],
		'rewound_queued'     => [ 'b, c', 'completed' ],
		'rewound_parallel'   => [ 'a, b', 'completed' ],
		'rewound_twins'      => [ 'b, a', 'completed' ],
		'rewound_items'      => [ '0:p, 1:q', 'completed' ],
		'rewound_amid_items' => [ '0:p, 1:q', 'completed' ],
		'rewound_wait'       => [ 'b', 'waiting_for_signal' ],
		'rewound_child'      => [ 'b', 'completed' ],
		'rewound_to_end'     => [ '', 'completed' ],
		'options'            => [ 'second, high, low, a, enough? 1, undo first', 'failed' ],
		'jobs'               => [ 'interrupted, follower' ],
		'unique'             => [ 'a/é' ],
		'class'              => [ '1.5 High' ],
		'held'               => [ '' ],
		'batch'              => [ 'two, callback' ],
		'chain'              => [ 'two, callback' ],
		'machine'            => [ '' ],
		'machine_acting'     => [ 'pay 5' ],
	];

	/** What more runs once each of the rest is retried, resumed or signalled. Those with a workflow then complete. */
	private const SECOND = [
		'failed'             => 'flaky, b',
		'paused'             => 'b',
		'paused_between'     => 'b',
		'parallel_failed'    => 'flaky, b',
		'items_failed'       => '1:bad, 2:r, 3:s',
		'items_retried'      => '1:bad, 2:r, 3:s',
		'signals'            => 'a',
		'signal_used'        => '',
		'nested_failed'      => 'flaky, c',
		// 0.22 runs a reducer in the last item's job, and loses that item's result with it.
		'reducer_failed'     => '1:q, total 2, a',
		'decision'           => 'a',
		'decided'            => '',
		'correlated'         => 'a',
		'rewound_wait'       => '',
		'jobs'               => 'bad, heir',
		'held'               => 'held',
		'machine'            => 'pay 9',
	];

	private function assert_each_scene_goes_on( array $ids ): void {
		[ 'workflows' => $flows, 'others' => $others ] = $ids;
		$this->assert_keys_and_ids_hold( $flows, $others );

		$ran = $this->flush_scenes();
		$now = [];
		foreach ( $ran as $scene => $calls ) {
			$now[ $scene ] = isset( $flows[ $scene ] ) ? [ $calls, Queuety::workflow_status( $flows[ $scene ] )->status->value ] : [ $calls ];
		}
		$this->assertSame( self::FIRST, $now );
		$this->assert_results_are_whole( $flows, $others );

		Gate::open( 'fixed' );
		foreach ( [ 'failed', 'parallel_failed', 'items_failed', 'items_retried', 'nested_failed', 'reducer_failed' ] as $scene ) {
			Queuety::retry_workflow( $flows[ $scene ] );
		}
		array_map( static fn ( $scene ) => Queuety::resume_workflow( $flows[ $scene ] ), [ 'paused', 'paused_between' ] );
		Queuety::signal( $flows['signals'], 'two' );
		Queuety::signal( $flows['signal_used'], 'go' );
		Queuety::approve_workflow( $flows['decision'] );
		Queuety::reject_workflow( $flows['decided'] );
		Queuety::signal( $flows['correlated'], 'paid', [ 'order' => 7 ] );
		Queuety::signal( $flows['rewound_wait'], 'go' );
		Queuety::retry( $others['buried'] );
		Queuety::resume( 'held' );
		Queuety::machine_event( $others['machine'], 'pay', [ 'sum' => 9 ] );
		$this->assertSame( array_filter( self::SECOND ), array_filter( $this->flush_scenes() ) );
		foreach ( array_intersect_key( $flows, self::SECOND ) as $id ) {
			$this->assert_status( 'completed', $id );
		}
		$this->assert_throws( RuntimeException::class, 'compensated', static fn () => Queuety::retry_workflow( $flows['compensated'] ) );
	}

	private function assert_keys_and_ids_hold( array $flows, array $others ): void {
		$this->assertSame( $flows['plain'], Queuety::workflow( 'plain' )->then( A::class )->idempotency_key( 'Order/1' )->dispatch() );
		$name = Queuety::machine_status( $others['machine'] )->name;
		$this->assertSame( $others['machine'], Queuety::machine( $name )->state( 'a' )->idempotency_key( 'machine' )->dispatch() );
		$this->assertSame( $others['unique'], Queuety::dispatch( Task::class, [ 'scene' => 'unique', 'name' => 'a/é' ] )->unique()->id() );
		$this->assertSame( $others['class'], Queuety::dispatch( new Mail( 1.5, Priority::High ) )->unique()->id() );
		$this->assertGreaterThan( $others['deleted'], Queuety::dispatch( 'new' )->on_queue( 'unserved' )->id() );

		$next_runs = $this->db->rows( 'SELECT id, DATE_FORMAT( next_run, "%Y-%m-%d %T" ) FROM {schedules_v022} WHERE handler NOT LIKE "%cron%" ORDER BY id' );
		Queuety::schedule( Task::class, [ 'scene' => 'schedule', 'name' => 'a/é' ] )->every( '1 day' )->overlap( OverlapPolicy::Skip )->id();
		$this->assertSame( $next_runs, $this->db->rows( 'SELECT id, DATE_FORMAT( next_run, "%Y-%m-%d %T" ) FROM {schedules} ORDER BY id' ) );
		$this->assertSame( 'hourly', $this->site->evaluate( '$had = wp_get_schedule( "shop_sync", [ 7 ] ); wp_unschedule_hook( "shop_sync" ); return $had;' ) );
		$this->assertSame( [ $others['webhook'] ], $this->db->column( 'SELECT id FROM {webhooks}' ) );
		$this->assertSame( [ 'url' => 'a/é' ], Queuety::workflow_artifact( $flows['plain'], 'report' )['content'] );
	}

	private function assert_results_are_whole( array $flows, array $others ): void {
		$state = static fn ( string $scene ) => Queuety::workflow_status( $flows[ $scene ] )->state;
		$this->assertSame( [ 'p', 'q', 'r' ], array_column( array_column( $state( 'items' )['all']['results'], 'output' ), 'got' ) );
		$quorum = $state( 'items_quorum' )['all'];
		$this->assertSame( [ 'p', [ 'bad item' ] ], [ $quorum['winner']['item'], array_column( $quorum['failures'], 'error_message' ) ] );
		$this->assertSame( [ 'scene', 'b', 'c' ], array_keys( $state( 'pruned' ) ) );
		$this->assertSame( [ 'rejected', 8 ], [ $state( 'decision_ahead' )['decision']['outcome'], $state( 'correlated_used' )['other']['order'] ] );
		$item_of = static fn ( int $id ) => Queuety::workflow_status( $id )->state['item'];
		$this->assertSame( [ 1, 2, 3 ], array_map( $item_of, $state( 'half_started' )['started_workflow_ids'] ) );
		$this->assertSame( [ 'scene' => 'plain', 'a' => 1 ], Queuety::workflow_state_at( $flows['plain'], 0 ) );
		$this->assertSame( [ 'scene' => 'plain', 'a' => 1, 'b' => 1 ], Queuety::workflow_state_at( $flows['plain'], 1 ) );
		$this->assertSame( 'completed', Queuety::machine_status( $others['machine_acting'] )->status->value );
		$this->assertNotNull( Queuety::find_batch( $others['batch'] )->finished_at );
	}

	/** @return array<string, string> What each scene ran. */
	private function flush_scenes(): array {
		$earlier = count( Journal::calls() );
		$this->site->wp( 'queuety', 'flush', '--queue=' . implode( ',', array_keys( self::FIRST ) ) );
		$ran = array_fill_keys( array_keys( self::FIRST ), [] );
		foreach ( array_slice( Journal::calls(), $earlier ) as $call ) {
			$ran[ $call->name ][] = $call->data;
		}
		return array_map( static fn ( array $calls ) => implode( ', ', $calls ), $ran );
	}
}

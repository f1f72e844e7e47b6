<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

use Queuety\Queuety;
use QueuetyTests\Migrations\Handlers\Parcel;
use QueuetyTests\Migrations\Handlers\Ship;
use QueuetyTests\Migrations\Handlers\Task;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Wait;

/** What version 0.1.0 left unfinished goes on from where it stood. Each case names a queue, and its workflow, batch or machine. */
final class FormatOneTest extends FormatOneTestCase {
	private const POSTED = 'job.buried to https://hooks.invalid/buried';

	/** For each case, the calls that a worker makes by itself, and those that follow `intervene()`. */
	private const CALLS = [
		'completed'       => [ [], [] ],
		'queued'          => [ [ 'pack' ], [] ],
		'step_backoff'    => [ [ 'pick' ], [] ],
		'budget'          => [ [ 'pack', 'ship', 'action', self::POSTED ], [] ],
		'pruned'          => [ [ 'pack', 'ship' ], [] ],
		'large'           => [ [ 'ship' ], [] ],
		'signals'         => [ [], [ 'ship' ] ],
		'early_signal'    => [ [ 'pick', 'ship' ], [] ],
		'approval'        => [ [], [ 'ship' ] ],
		'workflows'       => [ [], [ 'pack' ] ],
		'group'           => [ [ 'pick', 'ship' ], [] ],
		'timed_out'       => [ [ 'ship' ], [] ],
		'in_time'         => [ [], [ 'pack', 'ship' ] ],
		'delay'           => [ [ 'ship' ], [] ],
		'long_delay'      => [ [], [] ],
		'loop'            => [ [ 'pack', 'picked 2?', 'pick' ], [ 'pack', 'picked 3?' ] ],
		'condition'       => [ [ 'picked 2?', 'pick', 'picked 3?' ], [] ],
		'loop_limit'      => [ [ 'pick', 'pick' ], [] ],
		'parallel'        => [ [ 'pack', 'ship' ], [] ],
		'for_each'        => [ [ 'weigh 3', 'weigh 4', 'add up' ], [] ],
		'reducer'         => [ [ 'add up' ], [] ],
		'quorum'          => [ [ 'weigh 3', 'add up' ], [] ],
		'parent'          => [ [ 'pack', 'ship' ], [] ],
		'paused'          => [ [], [ 'pack' ] ],
		'failed'          => [ [], [ 'pack', 'ship' ] ],
		'undo_later'      => [ [], [ 'undo ship', 'undo pack', 'undo pick', 'alert' ] ],
		'undo_owed'       => [ [ 'undo pack', 'undo pick' ], [] ],
		'undo_crashed'    => [ [ 'undo pack', 'undo pick', 'alert' ], [] ],
		'overdue'         => [ [ 'undo pick' ], [] ],
		'far_deadline'    => [ [ 'pack' ], [] ],
		'warning'         => [ [ 'alert' ], [] ],
		'stopped_clock'   => [ [], [ 'ship' ] ],
		'alert_owed'      => [ [ 'alert' ], [] ],
		'export'          => [ [ 'pack', 'ship' ], [] ],
		'stream'          => [ [ 'line 3', 'line 4' ], [] ],
		'plain'           => [ [ 'task 2', 'task 1' ], [] ],
		'job_class'       => [ [ 'parcel 1' ], [] ],
		'delayed'         => [ [ 'task 1' ], [] ],
		'far_delayed'     => [ [], [ 'task 1' ] ],
		'backoff'         => [ [ 'task 1' ], [] ],
		'buried'          => [ [], [ 'task 1' ] ],
		'after'           => [ [ 'task 1', 'task 2' ], [] ],
		'unique'          => [ [ 'task 1' ], [] ],
		'paused_queue'    => [ [], [ 'task 1' ] ],
		'dead_worker'     => [ [ 'task 1' ], [] ],
		'failed_hook'     => [ [ 'failed: The scale is jammed.' ], [] ],
		'rate_limit'      => [ [ 'task 3', 'task 4' ], [] ],
		'used_up_limit'   => [ [], [ 'action', 'action', self::POSTED, self::POSTED ] ],
		'concurrency'     => [ [ 'task 1', 'task 2', 'task 3' ], [] ],
		'batch'           => [ [ 'task 2', 'task 3', 'then: 0 of 3 failed', 'finally: 0 of 3 failed' ], [] ],
		'ended_batch'     => [ [ 'catch: 1 of 2 failed', 'finally: 1 of 2 failed' ], [] ],
		'chain'           => [ [ 'task 2', 'task 3' ], [] ],
		'broken_chain'    => [ [ 'catch 1' ], [ 'task 1', 'task 2' ] ],
		'announced'       => [ [ 'action', self::POSTED ], [] ],
		'interval'        => [ [ 'task 1' ], [] ],
		'cron'            => [ [ 'parcel 1' ], [] ],
		'machine_waiting' => [ [], [] ],
		'machine_acting'  => [ [ 'quote on order' ], [] ],
		'machine_failed'  => [ [], [ 'quote on order' ] ],
	];

	private const ALL_STEPS = [ 'pick' => 1, 'pack' => 1, 'ship' => 1 ];

	/** How each workflow ends: its status, its state without `case`, and a pattern for its error. */
	private const ENDINGS = [
		'completed'     => [ 'completed', [ 'note' => "it's \\ 🍵", 'ratio' => 1.0, 'pick' => 1, 'pack' => 1 ] ],
		'queued'        => [ 'completed', [ 'pick' => 1, 'pack' => 1 ] ],
		'step_backoff'  => [ 'completed', [ 'pick' => 1 ] ],
		'budget'        => [ 'failed', [ 'pick' => 1, 'pack' => 1 ], 'max_transitions' ],
		'pruned'        => [ 'completed', [ 'pack' => 1, 'ship' => 1 ] ],
		'signals'       => [ 'completed', [ 'pick' => 1, 'heard' => [ 'paid' => [ 'sum' => 12 ], 'go' => [] ], 'ship' => 1 ] ],
		'early_signal'  => [ 'completed', [ 'pick' => 1, 'sum' => 5, 'ship' => 1 ] ],
		'approval'      => [ 'completed', [ 'pick' => 1, 'approval' => [ 'by' => 'owner' ], 'ship' => 1 ] ],
		'timed_out'     => [ 'completed', [ 'ship' => 1 ] ],
		'in_time'       => [ 'completed', [ 'pack' => 1, 'ship' => 1 ] ],
		'delay'         => [ 'completed', [ 'pick' => 1, 'ship' => 1 ] ],
		'long_delay'    => [ 'cancelled', [ 'pick' => 1 ] ],
		'loop'          => [ 'completed', [ 'pick' => 3, 'pack' => 3 ] ],
		'condition'     => [ 'completed', [ 'pick' => 3 ] ],
		'loop_limit'    => [ 'failed', [ 'pick' => 4 ], 'max_iterations' ],
		'parallel'      => [ 'completed', self::ALL_STEPS ],
		'parent'        => [ 'completed', self::ALL_STEPS ],
		'child'         => [ 'completed', [ 'pick' => 1, 'pack' => 1 ] ],
		'paused'        => [ 'completed', [ 'pick' => 1, 'pack' => 1 ] ],
		'failed'        => [ 'completed', self::ALL_STEPS ],
		'undo_later'    => [ 'cancelled', self::ALL_STEPS ],
		'undo_owed'     => [ 'failed', [ 'pick' => 1, 'pack' => 1 ], 'Buried on request' ],
		'undo_crashed'  => [ 'cancelled', self::ALL_STEPS ],
		'overdue'       => [ 'failed', [ 'pick' => 1 ], 'Deadline exceeded' ],
		'far_deadline'  => [ 'completed', [ 'pick' => 1, 'pack' => 1 ] ],
		'warning'       => [ 'failed', [], 'Deadline exceeded' ],
		'stopped_clock' => [ 'completed', [ 'ship' => 1 ] ],
		'alert_owed'    => [ 'failed', [], 'Deadline exceeded' ],
		'export'        => [ 'completed', [ 'ratio' => 1.0, 'pick' => 1, 'pack' => 1, 'sum' => 9, 'ship' => 1 ] ],
		'stream'        => [ 'completed', [ 'label' => '31ff32ff33ff34ff' ] ],
	];

	protected function setUp(): void {
		parent::setUp();
		FormatOne::load( $this->db );
		// Retention drops a delivery after three days, and would race the worker for this one.
		$this->db->run( "UPDATE {jobs} SET created_at = UTC_TIMESTAMP() WHERE kind = 'webhook'" );
		$this->migrate();
	}

	public function test_all_work_is_finished_and_nothing_runs_twice(): void {
		$this->site->load( __DIR__ . '/Fixtures/listeners.php' );
		$this->assert_keys_are_still_taken();
		// The stored rate limit is used up until 2110, so it must hold this job back too.
		Queuety::dispatch( Task::class, [ 'case' => 'used_up_limit', 'n' => 3 ] )->on_queue( 'used_up_limit' )->rate_limit( 1, 90 * 365 * 86400 )->id();
		$this->fire_schedules();
		$this->recover_from_dead_workers();

		$this->run_all_queues();
		$this->assert_calls( array_map( static fn ( array $calls ) => $calls[0], self::CALLS ) );

		$this->intervene();
		$this->run_all_queues();
		$this->assert_calls( array_map( static fn ( array $calls ) => array_merge( ...$calls ), self::CALLS ) );

		$this->assert_endings();
		$this->assert_joined_results();
		$this->assert_machines_take_payment();
		$this->assertSame( [], $this->db->rows( "SELECT * FROM {jobs} WHERE status IN ( 'pending', 'processing' )" ) );
		$this->assertSame( [], $this->db->rows( "SELECT name FROM {workflows} WHERE status NOT IN ( 'completed', 'failed', 'cancelled' )" ) );
		$this->assertSame( $this->layout_of_a_fresh_install(), Layout::of( $this->db ) );
	}

	public function test_its_history_can_be_read_and_rewound_to(): void {
		$id       = $this->id( 'completed' );
		$timeline = Queuety::workflow_timeline( $id );
		$this->assertSame( [ 'step_started', 'step_completed', 'step_started', 'step_completed' ], array_column( $timeline, 'event' ) );
		$this->assertSame( [ [ 'pick' => 1 ], [ 'pack' => 1 ] ], [ $timeline[1]['output'], $timeline[3]['output'] ] );
		$this->assertSame( [ 'case' => 'completed', 'note' => "it's \\ 🍵", 'ratio' => 1.0, 'pick' => 1 ], Queuety::workflow_state_at( $id, 0 ) );
		$slip = Queuety::workflow_artifact( $id, 'slip' );
		$this->assertSame( [ [ 'boxes' => 2 ], [ 'by' => 'night shift' ] ], [ $slip['content'], $slip['metadata'] ] );
		$this->assertSame( 'The scale is jammed.', Queuety::workflow_timeline( $this->id( 'failed' ) )[3]['error_message'] );
		$this->assertSame( [ 'started', 'failed', 'retried' ], array_column( Queuety::logger()->for_job( $this->job( 'backoff' ) ), 'event' ) );
		$this->assertSame( [ $this->job( 'ended_batch', 'buried' ) ], Queuety::find_batch( 2 )->failed_job_ids );
		$this->assertSame(
			[ 'machine_started', 'machine_waiting', 'event_received', 'transitioned', 'action_enqueued' ],
			array_column( Queuety::machine_timeline( $this->id( 'machine_acting', '{state_machines}' ) ), 'event' )
		);

		Queuety::rewind_workflow( $id, 0 );
		$this->flush( 'completed' );

		$this->assertSame( [ 'pack' ], Journal::data( 'completed' ) );
		$this->assertSame( [ 'case' => 'completed' ] + self::ENDINGS['completed'][1], $this->state_of( $id ) );
	}

	public function test_its_export_is_replayed(): void {
		$this->db->run( "DELETE FROM {jobs} WHERE queue = 'export'" );

		$id = Queuety::replay_workflow( json_decode( file_get_contents( FormatOne::EXPORT ), true ) );
		$this->flush( 'export' );

		$this->assert_status( 'waiting_for_signal', $id );
		$this->assertSame( [ 'case' => 'export' ] + self::ENDINGS['export'][1], $this->state_of( $id ) );
		$this->assertSame( [ 'case' => 'export', 'ratio' => 1.0, 'pick' => 1 ], Queuety::workflow_state_at( $id, 0 ) );
		$this->assertSame( 'Two boxes', Queuety::workflow_artifact( $id, 'slip' )['content'] );
		$this->assertSame( strtotime( '2110-01-01 UTC' ), $this->deadline_of( $id ) );
		Queuety::cancel_workflow( $id );
		$this->assertSame( [ 'pack', 'ship', 'undo pick' ], Journal::data( 'export' ) );
	}

	private function assert_keys_are_still_taken(): void {
		$this->assertSame( $this->id( 'queued' ), Queuety::workflow( 'queued' )->then( Ship::class )->idempotency_key( 'Order:7' )->dispatch() );
		$twin = Queuety::dispatch( Task::class, [ 'case' => 'unique', 'n' => 1 ] )->on_queue( 'unique' )->unique();
		$this->assertSame( $this->job( 'unique' ), $twin->id() );
		$machine = Queuety::machine( 'machine_waiting' )->state( 'new' )->idempotency_key( 'machine_waiting' );
		$this->assertSame( $this->id( 'machine_waiting', '{state_machines}' ), $machine->dispatch() );
	}

	/** Each fires once for all the slots that it has missed. They are then removed, since their next slot may be near. */
	private function fire_schedules(): void {
		$this->assertSame( 2, Queuety::scheduler()->tick() );
		$next = array_map( static fn ( $schedule ) => $schedule->next_run->format( 'H:i:s' ), Queuety::scheduler()->list() );
		$this->assertSame( [ '19:24:46', '19:15:00' ], $next );
		array_map( Queuety::scheduler()->remove( ... ), [ Task::class, Parcel::class ] );
	}

	/** No job is taken back until the server has been up for a whole lease, so the lease is short meanwhile. */
	private function recover_from_dead_workers(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 1 ] );
		Wait::until( fn () => $this->site->wp( 'queuety', 'recover' ) && 0 === $this->count_jobs( 'processing' ), 'the jobs of the dead workers' );
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => null ] );
	}

	/** In WordPress, which webhooks and actions need. */
	private function run_all_queues(): void {
		$this->site->wp( 'queuety', 'flush', '--queue=' . implode( ',', array_keys( self::CALLS ) ) );
	}

	/** Gives each case that can't go on by itself what it waits for. */
	private function intervene(): void {
		foreach ( [ 'signals', 'in_time', 'loop', 'warning', 'stopped_clock', 'export' ] as $case ) {
			$this->assert_status( 'waiting_for_signal', $this->id( $case ) );
			Queuety::signal( $this->id( $case ), 'go' );
		}
		Queuety::approve_workflow( $this->id( 'approval' ), [ 'by' => 'owner' ] );
		Queuety::resume_workflow( $this->id( 'paused' ) );
		Queuety::retry_workflow( $this->id( 'failed' ) );
		Queuety::cancel_workflow( $this->id( 'undo_later' ) );
		Queuety::cancel_workflow( $this->id( 'long_delay' ) );
		Queuety::resume( 'paused_queue' );
		Queuety::retry( $this->job( 'far_delayed' ) );
		foreach ( [ 'buried', 'broken_chain', 'machine_failed' ] as $case ) {
			Queuety::retry( $this->job( $case, 'buried' ) );
		}
		// These two would wait until 2110.
		Queuety::bury_job( $this->job( 'used_up_limit' ) );
		Queuety::bury_job( $this->job( 'used_up_limit' ) );
	}

	private function assert_calls( array $expected ): void {
		$cases = array_unique( [ ...array_keys( $expected ), ...Journal::names() ] );
		$this->assertSame( $expected, array_combine( $cases, array_map( Journal::data( ... ), $cases ) ) );
	}

	private function assert_endings(): void {
		foreach ( self::ENDINGS as $name => $ending ) {
			$flow = Queuety::workflow_status( $this->id( $name ) );
			$this->assertSame( [ $ending[0], $ending[1] ], [ $flow->status->value, array_slice( $flow->state, 1 ) ], $name );
			$this->assertMatchesRegularExpression( '/' . ( $ending[2] ?? '^$' ) . '/', (string) $flow->error_message, $name );
		}
		$this->assertSame( [ 'case' => 'large', 'text' => str_repeat( 'tea ', 1050 ) ] + self::ALL_STEPS, $this->state_of( $this->id( 'large' ) ) );
		$this->assertSame( 'v3', Queuety::workflow_status( $this->id( 'queued' ) )->definition_version );
		$this->assertSame( strtotime( '2110-01-01 UTC' ), $this->deadline_of( $this->id( 'far_deadline' ) ) );
		$this->assertEqualsWithDelta( time() + 3600, $this->deadline_of( $this->id( 'stopped_clock' ) ), 120 );
	}

	/** These join what was done before the migration with what was done after it. */
	private function assert_joined_results(): void {
		foreach ( [ 'for_each' => [ 20, [ 1, 2, 3, 4 ], [] ], 'reducer' => [ 6, [ 1, 2 ], [] ], 'quorum' => [ 10, [ 2, 3 ], [ 1 ] ] ] as $case => $expected ) {
			[ 'grams' => $grams, 'each' => $each ] = $this->state_of( $this->id( $case ) );
			$this->assertSame( $expected, [ $grams, array_column( $each['results'], 'item' ), array_column( $each['failures'], 'item' ) ], $case );
		}
		$members = $this->state_of( $this->id( 'group' ) )['members'];
		$this->assertSame( [ 1 => 1, 2 => 1 ], array_column( $members, 'pick', 'item' ) );
		$others = $this->state_of( $this->id( 'workflows' ) )['others'];
		$this->assertSame( [ 'completed' => 1, 'approval' => 1 ], array_column( $others, 'pick', 'case' ) );
		foreach ( [ 'for_each', 'reducer', 'quorum', 'group', 'workflows', 'large' ] as $case ) {
			$this->assert_status( 'completed', $this->id( $case ) );
		}
	}

	private function assert_machines_take_payment(): void {
		foreach ( [ 'machine_waiting', 'machine_acting', 'machine_failed' ] as $case ) {
			$id = $this->id( $case, '{state_machines}' );
			$this->assert_throws( \RuntimeException::class, 'pay', static fn () => Queuety::machine_event( $id, 'pay', [ 'paid' => 11 ] ) );
			Queuety::machine_event( $id, 'pay', [ 'paid' => 12 ] );
			$machine = Queuety::machine_status( $id );
			$this->assertSame( [ 'completed', 'closed' ], [ $machine->status->value, $machine->current_state ] );
			$this->assertSame( [ 'case' => $case, 'boxes' => 4, 'price' => 12, 'paid' => 12 ], $machine->state );
		}
	}

	private function id( string $name, string $table = '{workflows}' ): int {
		return $this->db->value( "SELECT id FROM $table WHERE name = ?", $name );
	}

	private function job( string $queue, string $status = 'pending' ): int {
		return $this->db->value( 'SELECT MIN( id ) FROM {jobs} WHERE queue = ? AND status = ?', $queue, $status );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use DomainException;
use Queuety\Enums\JobStatus;
use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Jobs\Handlers\Configured;
use QueuetyTests\Jobs\Handlers\Layer;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class DispatchTest extends JobsTestCase {
	public function test_a_named_handler_gets_its_payload_as_it_was_given(): void {
		$payload = [ 'z' => 1.0, 'a' => [ 5 => null, 'é😀' => "'\\\0" ], '_own' => PHP_INT_MAX, 7 => [] ];
		Queuety::register( 'task', Task::class );
		$id = Queuety::dispatch( 'task', $payload )->id();

		$this->assertSame( 1, $this->flush() );
		$this->assertSame( [ $payload ], Journal::data( 'done' ) );
		$this->assert_job( JobStatus::Completed, 1, $id );
		$this->assertSame( $payload, Queuety::find_job( $id )->payload );
	}

	public function test_a_pending_job_is_sent_once_when_it_goes_away_or_is_asked_for_its_id(): void {
		$held = Queuety::dispatch( Task::class );
		$this->assertSame( 0, $this->stored_jobs() );
		unset( $held );
		$this->assertSame( 1, $this->stored_jobs() );

		$asked = Queuety::dispatch( Task::class );
		$this->assertSame( $asked->id(), $asked->id() );
		$this->assert_throws( RuntimeException::class, 'already', static fn () => $asked->delay( 5 ) );
		unset( $asked );
		$this->assertSame( 2, $this->stored_jobs() );
	}

	public function test_a_job_still_held_at_the_end_of_a_request_is_sent(): void {
		$this->fpm->evaluate( '$GLOBALS["held"] = Queuety::dispatch( "late" ); $GLOBALS["too"] = $GLOBALS["held"];' );
		$this->await_jobs( 1, 'pending' );
	}

	public function test_each_option_shows_on_the_job(): void {
		$first = Queuety::dispatch( Task::class )->id();
		$job   = Queuety::find_job(
			Queuety::dispatch( Task::class )->on_queue( 'mail' )->with_priority( Priority::High )->delay( 600 )->max_attempts( 300 )
				->unique()->after( $first )->concurrency_group( 'api', 2 )->cost_units( 5 )->id()
		);

		$this->assertSame(
			[ 'mail', Priority::High, 300, $first, 'api', 2, 5 ],
			[ $job->queue, $job->priority, $job->max_attempts, $job->depends_on, $job->concurrency_group, $job->concurrency_limit, $job->cost_units ]
		);
		$this->assertSame( [ null, null, null, null, null ], [ $job->reserved_at, $job->completed_at, $job->failed_at, $job->workflow_id, $job->batch_id ] );
		$this->assertNotNull( $job->payload_hash );
		$this->assertEqualsWithDelta( time() + 600, $job->available_at->getTimestamp(), 2 );
	}

	public function test_jobs_run_by_priority_then_in_order_and_not_before_their_time(): void {
		foreach ( [ 1 => Priority::Low, Priority::Urgent, Priority::Normal, Priority::Urgent, Priority::High ] as $n => $priority ) {
			Queuety::dispatch( Task::class, compact( 'n' ) )->with_priority( $priority );
		}
		Queuety::dispatch( Task::class, [ 'n' => 6 ] )->delay( -5 );
		Queuety::dispatch( Task::class, [ 'n' => 7 ] )->delay( 60 );
		Queuety::dispatch( Task::class, [ 'n' => 8 ] )->on_queue( 'other' );

		$this->flush();
		$this->assertSame( [ 2, 4, 5, 3, 1, 6 ], $this->runs() );
	}

	public function test_config_gives_defaults_and_the_dispatch_goes_before_it(): void {
		Configured::set( [ 'queue' => 'mail', 'max_attempts' => 5 ] );
		$plain = Queuety::find_job( Queuety::dispatch( Configured::class )->id() );
		$own   = Queuety::dispatch( Configured::class, [ 'throw' => 'No.' ] )->on_queue( 'default' )->max_attempts( 1 )->id();

		$this->flush();
		$this->assertSame( [ 'mail', 5 ], [ $plain->queue, $plain->max_attempts ] );
		$this->assert_job( JobStatus::Buried, 1, $own );
	}

	public function test_discovery_registers_the_classes_that_have_the_attribute(): void {
		$this->assertSame( 2, Queuety::discover_handlers( __DIR__ . '/Handlers/Found', __NAMESPACE__ . '\Handlers\Found' ) );
		$mail = Queuety::find_job( Queuety::dispatch( 'send_mail', [ 'n' => 1 ] )->id() );
		Queuety::dispatch( 'resize', [ 'n' => 2 ] );

		$this->flush( 'mail,default' );
		$this->assertSame( [ 'mail', 7, [ 1, 2 ] ], [ $mail->queue, $mail->max_attempts, $this->runs() ] );
	}

	public function test_dispatch_sync_runs_here_without_a_row_or_middleware(): void {
		Queuety::register( 'task', Task::class );
		Queuety::dispatch_sync( 'task', [ 'n' => 1 ] );
		Queuety::dispatch_sync( new TaskJob( [ 'n' => 2 ], [ [ Layer::class, 'a', 'skip' ] ] ) );

		$this->assertSame( [ [ 1, 2 ], 0 ], [ $this->runs(), $this->stored_jobs() ] );
		$this->assert_throws( DomainException::class, 'Mine', static fn () => Queuety::dispatch_sync( 'task', [ 'throw' => 'Mine' ] ) );
		$this->assert_throws( RuntimeException::class, 'nobody', static fn () => Queuety::dispatch_sync( 'nobody' ) );
	}

	public function test_one_dispatch_is_one_round_trip_and_one_commit(): void {
		Queuety::init( $this->connection( host: CountingProxy::start() ) );
		Queuety::dispatch( Task::class )->id();
		$before = count( Journal::calls( 'trip' ) );
		$twenty = static fn () => array_map( static fn () => Queuety::dispatch( Task::class )->id(), range( 1, 20 ) );

		$this->assertSame( 20, $this->count_during( [ 'Com_commit' ], $twenty ) );
		$this->assertSame( [ 20, 21 ], [ count( Journal::calls( 'trip' ) ) - $before, $this->stored_jobs() ] );
	}

	public function test_so_is_that_of_a_workflow_whatever_its_deadline(): void {
		Queuety::init( $this->connection( host: CountingProxy::start() ) );
		Queuety::dispatch( Task::class )->id();
		$before   = count( Journal::calls( 'trip' ) );
		$workflow = $this->workflow( First::class )->must_complete_within( hours: 1 )->warn_before_deadline( Alert::class, minutes: 5 );

		$ids = $this->dispatch_many( 20, $workflow );

		$this->assertSame( 20, count( Journal::calls( 'trip' ) ) - $before );
		$this->assertSame( $ids, $this->db->column( 'SELECT id FROM {workflows} WHERE alarm_at IS NOT NULL ORDER BY id' ) );
		$this->assertSame( $ids, $this->db->column( "SELECT workflow_id FROM {jobs} WHERE kind = 'step' ORDER BY id" ) );
		$this->assertSame( $ids, $this->db->column( 'SELECT workflow_id FROM {logs} ORDER BY id' ) );
	}

	public function test_batch_takes_objects_and_arrays_with_options(): void {
		$item = [ 'handler' => Task::class, 'payload' => [ 'n' => 2 ], 'queue' => 'q', 'priority' => Priority::High, 'delay' => 90, 'max_attempts' => 9 ];
		[ $object, $array ] = array_map( Queuety::find_job( ... ), Queuety::batch( [ 'a' => new TaskJob(), 'b' => $item ] ) );

		$this->assertSame( [ TaskJob::class, 'default' ], [ $object->handler, $object->queue ] );
		$this->assertSame( [ [ 'n' => 2 ], 'q', Priority::High, 9 ], [ $array->payload, $array->queue, $array->priority, $array->max_attempts ] );
		$this->assertEqualsWithDelta( time() + 90, $array->available_at->getTimestamp(), 2 );
		$this->assertSame( [], Queuety::batch( [] ) );
	}

	public function test_a_batch_larger_than_a_packet_returns_the_right_ids_beside_another_writer(): void {
		$this->standalone( 'while ( true ) { Queuety::dispatch( "rival" )->id(); Support\Journal::record( "rival" ); usleep( 5000 ); }' );
		Journal::await( 'rival' );

		$ids = Queuety::batch( $this->tasks( 100000, [ 'pad' => str_repeat( 'x', 150 ) ] ) );

		$stored = $this->db->column( "SELECT id FROM {jobs} WHERE handler <> 'rival' ORDER BY JSON_EXTRACT( payload, '$.n' ) + 0" );
		$this->assertSame( [ 100000, true ], [ count( $ids ), $ids === $stored ] );
	}

	public function test_a_job_that_is_held_when_memory_runs_out_is_stored(): void {
		$code = '$held = Queuety::dispatch( "x" )->on_queue( "held" ); ini_set( "memory_limit", "8M" ); str_repeat( "x", 1 << 25 );';

		$this->assertSame( 255, $this->standalone( $code )->exit_code() );
		$this->fpm->begin( str_replace( '8M', '64M', str_replace( '25', '27', $code ) ) )->exit_code();

		Wait::until( static fn () => 2 === Queuety::stats( 'held' )['pending'], 'both jobs' );
	}
}

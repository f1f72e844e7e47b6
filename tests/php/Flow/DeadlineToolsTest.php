<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use DateTimeImmutable;
use DateTimeZone;
use InvalidArgumentException;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class DeadlineToolsTest extends TestCase {
	public function test_an_extension_adds_its_parts_to_the_deadline(): void {
		$id     = $this->workflow( First::class )->must_complete_within( hours: 1 )->dispatch();
		$before = $this->deadline_of( $id );

		Queuety::extend_deadline( $id, seconds: 1, minutes: 1, hours: 1, days: 1 );
		$output = $this->site->wp( 'queuety', 'workflow', 'extend-deadline', $id, '--minutes=2', '--seconds=3' );

		$this->assertSame( $before + 90061 + 123, $this->deadline_of( $id ) );
		$this->assertStringContainsString( gmdate( 'Y-m-d H:i:s', $this->deadline_of( $id ) ), $output );
	}

	public function test_an_expired_workflow_is_extended_from_now_and_a_retry_succeeds(): void {
		$id = $this->workflow( First::class )->must_complete_within( 1 )->dispatch();
		$this->outlast_deadline( $id );
		$this->flush();

		$now = time();
		Queuety::extend_deadline( $id, minutes: 1 );
		$this->assert_expired( $id );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertGreaterThanOrEqual( $now + 60, $this->deadline_of( $id ) );
		$this->assert_completed_cleanly( $id, 1 );
	}

	public function test_an_extension_that_makes_no_sense_is_refused(): void {
		$done = $this->workflow( First::class )->must_complete_within( hours: 1 )->dispatch();
		$this->flush();
		$endless = $this->workflow( First::class )->dispatch();
		$due     = $this->workflow( First::class )->must_complete_within( hours: 1 )->dispatch();

		$this->assert_throws( RuntimeException::class, 'completed', static fn () => Queuety::extend_deadline( $done, 1 ) );
		$this->assert_throws( RuntimeException::class, 'no deadline', static fn () => Queuety::extend_deadline( $endless, 1 ) );
		$this->assert_throws( RuntimeException::class, 'No workflow has the id 999', static fn () => Queuety::extend_deadline( 999, 1 ) );
		$this->assert_throws( InvalidArgumentException::class, 'zero', static fn () => Queuety::extend_deadline( $due, -1 ) );
		$this->assert_throws( InvalidArgumentException::class, '100 years', static fn () => Queuety::extend_deadline( $due, days: 36525 ) );
		$this->assert_command_fails( 'zero', $this->site->start( 'queuety', 'workflow', 'extend-deadline', $due ) );
		$this->assert_command_fails( 'whole number', $this->site->start( 'queuety', 'workflow', 'extend-deadline', $due, '--hours=soon' ) );
	}

	public function test_must_complete_by_takes_a_moment_in_any_zone_and_the_earlier_deadline_holds(): void {
		$at = ( new DateTimeImmutable( '@' . ( time() + 7200 ) ) )->setTimezone( new DateTimeZone( 'Asia/Tokyo' ) );

		$by     = $this->workflow( First::class )->must_complete_by( $at )->must_complete_within( days: 1 )->dispatch();
		$within = $this->workflow( First::class )->must_complete_by( $at )->must_complete_within( minutes: 1 )->dispatch();

		$this->assertSame( $at->getTimestamp(), $this->deadline_of( $by ) );
		$this->assertEqualsWithDelta( time() + 60, $this->deadline_of( $within ), 3 );
		$past = $this->workflow( First::class )->must_complete_by( new DateTimeImmutable( '-1 second' ) );
		$this->assert_throws( InvalidArgumentException::class, 'future', $past->dispatch( ... ) );
	}

	public function test_a_warning_comes_once_and_only_for_unfinished_workflows_even_waiting_ones(): void {
		$this->await_workers( $this->work( '--workers=3' ), 3 );
		$warned = static fn ( WorkflowBuilder $flow, string $run ) => $flow->must_complete_within( hours: 1, seconds: 1 )
			->warn_before_deadline( Alert::class, hours: 1 )->dispatch( [ 'run' => $run, '_secret' => 1 ] );
		$start  = microtime( true );

		$waiting = $warned( $this->workflow()->wait_for_signal( 'never' ), 'waiting' );
		$warned( $this->workflow()->delay( days: 1 ), 'delayed' );
		Queuety::pause_workflow( $warned( $this->workflow()->delay( days: 1 ), 'paused' ) );
		$warned( $this->workflow()->delay( 0 ), 'completed' );
		Queuety::cancel_workflow( $warned( $this->workflow()->delay( days: 1 ), 'cancelled' ) );
		Queuety::extend_deadline( $warned( $this->workflow()->delay( days: 1 ), 'extended' ), hours: 1 );
		Journal::await( 'Alert', 3 );
		$this->let_workers_run( 1 );

		$this->assertEqualsCanonicalizing( [ [ 'run' => 'waiting' ], [ 'run' => 'delayed' ], [ 'run' => 'paused' ] ], Journal::data( 'Alert' ) );
		$this->assertGreaterThan( $start + 1, Journal::await( 'Alert' )->at );
		$this->assert_status( 'waiting_for_signal', $waiting );
	}

	public function test_a_stopped_clock_does_not_count_a_wait_or_a_pause_but_counts_a_delay(): void {
		$timed   = static fn ( WorkflowBuilder $flow ) => $flow->then( First::class )->must_complete_within( 1 )->stop_clock_while_waiting()->dispatch();
		$waiting = $timed( $this->workflow()->wait_for_approval() );
		$paused  = $timed( $this->workflow() );
		Queuety::pause_workflow( $paused );
		$delayed = $timed( $this->workflow()->delay( hours: 1 ) );
		$this->outlast_deadline( $delayed );

		Queuety::approve_workflow( $waiting );
		Queuety::resume_workflow( $paused );
		$this->flush();

		$this->assert_status( 'completed', $waiting );
		$this->assert_status( 'completed', $paused );
		$this->assert_expired( $delayed );
		$this->assertLessThanOrEqual( time() + 1, $this->deadline_of( $waiting ) );
	}

	public function test_time_left_is_known_inside_a_step_with_a_deadline_only(): void {
		$payload = [ 'code' => 'return [ "left" => Queuety::time_left() ];' ];
		$timed   = $this->workflow( Runs::class )->must_complete_within( minutes: 10 )->dispatch( $payload );
		$endless = $this->workflow( Runs::class )->dispatch( $payload );

		$this->flush();

		$this->assertEqualsWithDelta( 595, $this->state_of( $timed )['left'], 5 );
		$this->assertNull( $this->state_of( $endless )['left'] );
		$this->assertNull( Queuety::time_left() );
	}

	public function test_time_left_stops_at_zero(): void {
		$code = 'usleep( (int) ( Queuety::time_left() * 1e6 ) + 50000 ); Support\Journal::record( "left", Queuety::time_left() );';
		$id   = $this->workflow( Runs::class )->must_complete_within( 1 )->dispatch( compact( 'code' ) );

		$this->flush();

		$this->assertSame( [ 0.0 ], Journal::data( 'left' ) );
		$this->assert_expired( $id );
	}
}

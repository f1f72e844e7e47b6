<?php

declare(strict_types=1);

namespace QueuetyTests\Machines;

use Queuety\Queuety;
use RuntimeException;

final class InspectionTest extends MachineTestCase {
	public function test_the_timeline_tells_each_event_guard_and_action_with_the_state_after_it(): void {
		$id = $this->in_review();
		$this->assert_throws( RuntimeException::class, 'ask', static fn () => Queuety::machine_event( $id, 'ask' ) );
		Queuety::machine_event( $id, 'approve', [ 'ok' => true ] );

		$timeline = Queuety::machine_timeline( $id );
		$last     = array_column( $timeline, null, 'event' );

		$this->assertSame(
			[
				...[ 'machine_started', 'machine_waiting', 'event_received', 'transitioned', 'action_enqueued', 'action_started', 'action_completed' ],
				...[ 'transitioned', 'machine_waiting', 'event_received', 'event_rejected' ],
				...[ 'event_received', 'guard_started', 'guard_completed', 'transitioned', 'machine_completed' ],
			],
			array_column( $timeline, 'event' )
		);
		$this->assert_has_keys(
			'id machine_id job_id state_name handler event event_name transition_name queue attempt input output state_before state_after context
				artifacts chunks error duration_ms created_at error_message',
			$timeline[0]
		);
		$this->assert_includes( [ 'state_name' => 'idle', 'event_name' => 'ask', 'transition_name' => 'begin' ], $timeline[3] );
		$this->assert_includes( [ 'from' => 'idle', 'to' => 'planning' ], $timeline[3]['output'] );
		$this->assert_includes( [ 'attempt' => 1, 'state_before' => [], 'state_after' => [ 'plans' => 1 ] ], $last['action_completed'] );
		$this->assertSame( [ 'allowed' => true ], $last['guard_completed']['output'] );
		$this->assertStringContainsString( 'ask', $last['event_rejected']['error']['message'] );
		$this->assertSame( [ 'plans' => 1, 'ok' => true ], $last['machine_completed']['state_after'] );
		foreach ( $timeline as $offset => $event ) {
			$this->assertSame( $event['state_after'], Queuety::machine_state_at( $id, $event['id'] ), $event['event'] );
			$this->assertSame( array_slice( $timeline, $offset, 2 ), Queuety::machine_events()->get_timeline( $id, 2, $offset ) );
		}
	}

	public function test_a_failed_action_shows_its_error(): void {
		$id = $this->asked( [ 'how' => 'throw' ], $this->session()->max_attempts( 1 ) );
		$this->flush();

		[ $action, $machine ] = array_slice( Queuety::machine_timeline( $id ), -2 );

		$this->assertSame( [ 'action_failed', 'machine_failed' ], [ $action['event'], $machine['event'] ] );
		$this->assert_includes( [ 'message' => 'no plan', 'class' => 'DomainException' ], $action['error'] );
	}

	public function test_a_guard_that_throws_shows_its_error(): void {
		$id = $this->in_review();
		$this->assert_throws( \DomainException::class, 'verdict', static fn () => Queuety::machine_event( $id, 'approve', [ 'ok' => 'throw' ] ) );

		$errors = array_column( Queuety::machine_timeline( $id ), 'error_message', 'event' );

		$this->assert_includes( [ 'guard_failed' => 'no verdict', 'event_rejected' => 'no verdict' ], $errors );
	}

	public function test_pruning_forgets_old_events_and_keeps_the_states_of_later_ones(): void {
		$id = $this->in_review();
		$this->db->run( 'UPDATE {logs} SET created_at = created_at - INTERVAL 40 DAY' );
		Queuety::machine_event( $id, 'drop', [ 'why' => 'late' ] );

		$this->assertSame( 9, Queuety::machine_events()->prune( 30 ) );

		$states = array_column( Queuety::machine_timeline( $id ), 'state_after', 'event' );
		$this->assertSame( array_fill_keys( [ 'event_received', 'transitioned', 'machine_cancelled' ], [ 'plans' => 1, 'why' => 'late' ] ), $states );
	}

	public function test_the_trace_groups_the_events_by_state(): void {
		$trace = Queuety::machine_trace( $this->in_review() );

		$this->assert_has_keys( 'machine states events jobs logs artifacts chunks', $trace );
		$this->assert_has_keys(
			'id name status current_state state definition definition_hash definition_version idempotency_key started_at updated_at completed_at
				failed_at error_message',
			$trace['machine']
		);
		$this->assert_has_keys( 'state_name events latest', $trace['states'][0] );
		$this->assertSame( [ 'idle', 'planning', 'review' ], array_column( $trace['states'], 'state_name' ) );
		$this->assertSame( [ 'completed' ], array_column( $trace['jobs'], 'status' ) );
		$this->assertSame( Queuety::logger()->for_job( $trace['jobs'][0]['id'] ), $trace['logs'] );
	}

	public function test_the_list_has_the_newest_first(): void {
		[ $waiting, $running, $newest ] = [ $this->session()->dispatch(), $this->asked(), $this->session()->dispatch() ];

		$this->assertSame( [ $newest, $running ], array_column( Queuety::list_machines( 2 ), 'id' ) );
		$this->assertSame( [ $newest, $waiting ], array_column( Queuety::list_machines( status: 'waiting_event' ), 'id' ) );
		$this->assert_has_keys(
			'id name status current_state definition_version definition_hash idempotency_key started_at updated_at completed_at failed_at',
			Queuety::list_machines()[0]
		);
	}

	public function test_an_unknown_machine_has_no_history(): void {
		$this->assertSame( [ null, [], null ], [ Queuety::machine_status( 999 ), Queuety::machine_timeline( 999 ), Queuety::machine_state_at( 999, 1 ) ] );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::machine_trace( 999 ) );
	}

	public function test_the_commands_list_show_and_move_machines(): void {
		$id = $this->in_review();

		$this->assertCount( 1, $this->site->json( 'queuety', 'machine', 'list', '--status=waiting_event' ) );
		$this->assertStringContainsString( 'review', $this->site->wp( 'queuety', 'machine', 'status', $id ) );
		$this->assertCount( 3, $this->site->json( 'queuety', 'machine', 'timeline', $id, '--limit=3' ) );
		$this->assert_command_fails( 'approve', $this->site->start( 'queuety', 'machine', 'event', $id, 'approve' ) );
		$this->assert_command_fails( 'JSON', $this->site->start( 'queuety', 'machine', 'event', $id, 'approve', '--data={' ) );
		$this->assert_command_fails( 'no verdict', $this->site->start( 'queuety', 'machine', 'event', $id, 'approve', '--data={"ok":"throw"}' ) );
		$this->assert_command_fails( '999', $this->site->start( 'queuety', 'machine', 'status', 999 ) );

		$this->site->wp( 'queuety', 'machine', 'event', $id, 'approve', '--data={"ok":true}' );

		$this->assert_at( 'done', 'completed', $id );
	}
}

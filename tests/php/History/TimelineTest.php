<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use DomainException;
use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\Scripted;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use RuntimeException;

final class TimelineTest extends HistoryTestCase {
	private const EVENT = 'id workflow_id job_id parent_event_id step_index step_name step_type handler event queue attempt input output
		state_before state_after context artifacts chunks error duration_ms created_at error_message';

	public function test_a_step_has_a_start_and_an_end_with_the_public_state_around_it(): void {
		$id = $this->play( Queuety::workflow( 'w' )->then( First::class, 'one' )->then( Second::class ), [ 'price' => 1.0, '_secret' => 1 ] );

		[ $started, $completed ] = $events = $this->events( $id );

		$this->assertSame( [ '0 step_started', '0 step_completed', '1 step_started', '1 step_completed' ], $this->outline( $id ) );
		$this->assert_has_keys( self::EVENT, $started );
		$this->assert_has_keys( self::EVENT, $completed );
		$step = [ 'workflow_id' => $id, 'job_id' => $this->jobs_of( $id )[0]['id'], 'step_name' => 'one', 'step_type' => 'single', 'handler' => First::class ]
			+ [ 'queue' => 'default', 'attempt' => 1, 'input' => [ 'price' => 1.0 ], 'state_before' => [ 'price' => 1.0 ], 'error' => null ];
		$this->assert_includes( $step + [ 'output' => null, 'state_after' => null ], $started );
		$this->assert_includes( $step + [ 'output' => [ 'first' => true ], 'state_after' => [ 'price' => 1.0, 'first' => true ] ], $completed );
		$this->assertIsInt( $completed['duration_ms'] );
		$this->assertCount( 4, array_unique( array_column( $events, 'id' ) ) );
	}

	public function test_each_failed_attempt_shows_its_error(): void {
		$id = $this->play( $this->workflow( RetriesAtOnce::class )->max_attempts( 2 ), [ 'n' => 1 ] );

		$failed = $this->events( $id, 'step_failed' );

		$this->assertSame( [ '0 step_started', '0 step_failed', '0 step_started', '0 step_failed' ], $this->outline( $id ) );
		$this->assertSame( [ 1, 2 ], array_column( $failed, 'attempt' ) );
		$this->assert_includes( [ 'message' => 'boom', 'class' => DomainException::class ], $failed[1]['error'] );
		$this->assertStringContainsString( 'Recorder', $failed[1]['error']['trace'] );
		$this->assert_includes( [ 'error_message' => 'boom', 'state_before' => [ 'n' => 1 ] ], $failed[1] );
		$this->assertNull( Queuety::workflow_state_at( $id, 0 ) );
	}

	public function test_a_running_attempt_shows(): void {
		$id = $this->workflow( First::class, Gated::class )->dispatch();
		$this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		$this->assertSame( [ '0 step_started', '0 step_completed', '1 step_started' ], $this->outline( $id ) );
		$this->assertSame( [ 'first' => true ], $this->events( $id )[2]['state_before'] );
	}

	public function test_branches_items_and_waits_have_their_own_events(): void {
		$workflow = Queuety::workflow( 'w' )->parallel( [ First::class, Second::class ] )->for_each( 'items', Item::class )->wait_for_signal( 'go' );
		$id       = $this->play( $workflow, [ 'items' => [ 'a', 'b' ] ] );
		Queuety::signal( $id, 'go', [ 'by' => 'Ada' ] );

		$this->assertSame(
			[
				...[ '0 step_branch_completed', '0 step_branch_completed', '0 step_completed' ],
				...[ '1 step_item_completed', '1 step_item_completed', '1 step_completed' ],
				...[ '2 workflow_waiting', '2 workflow_resumed' ],
			],
			array_values( preg_grep( '/step_started/', $this->outline( $id ), PREG_GREP_INVERT ) )
		);
		$this->assertSame( [ [ 'first' => true ], [ 'second' => true ] ], array_column( $this->events( $id, 'step_branch_completed' ), 'output' ) );
		$item = $this->events( $id, 'step_item_completed' )[1];
		$this->assert_includes( [ 'step_type' => 'for_each', 'handler' => Item::class, 'output' => [ 'saw' => 'b', 'at' => 1 ] ], $item );
		$this->assert_includes( [ 'item_index' => 1, 'item' => 'b' ], $item['context'] );
		$this->assertArrayNotHasKey( 'saw', $item['state_after'] );
		$this->assert_includes( [ 'wait_type' => 'signal', 'waiting_for' => [ 'go' ] ], $this->events( $id, 'workflow_waiting' )[0]['output'] );
		$this->assert_includes( [ 'output' => [ 'by' => 'Ada' ], 'state_after' => $this->state_of( $id ) ], $this->events( $id, 'workflow_resumed' )[0] );
	}

	public function test_the_state_after_each_kind_of_step_is_what_the_next_step_saw(): void {
		$workflow = Queuety::workflow( 'w' )->prune_state_after( 3 )
			->parallel( [ First::class, Second::class ] )->then( Counts::class )
			->for_each( 'items', Item::class )->then( Counts::class )
			->run_workflow( 'child', $this->workflow( Scripted::class ) )->then( Counts::class )
			->wait_for_signal( 'go', 'reply' )->then( Counts::class )
			->delay( 0 )->then( Counts::class )
			->start_workflows( 'items', $this->workflow( First::class ) )->then( Counts::class )
			->wait_for_workflows( 'started_workflow_ids', result_key: 'done' )->then( Counts::class );
		$id       = $this->play( $workflow, [ 'items' => [ 1, 2 ], 'script' => [ [ 7 => 1.0, 'none' => null ] ] ] );
		Queuety::signal( $id, 'go', [ 'ok' => true ] );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( Journal::data( 'Counts' ), array_map( static fn ( int $step ) => Queuety::workflow_state_at( $id, $step ), range( 0, 12, 2 ) ) );
		$this->assertSame( $this->state_of( $id ), Queuety::workflow_state_at( $id, 13 ) );
	}

	public function test_any_page_of_a_long_loop_agrees_with_the_whole(): void {
		$id  = $this->play( $this->workflow( Counts::class )->repeat_until( '0', 'count', 300, max_iterations: 300 ) );
		$all = $this->events( $id );

		$rounds = array_filter( $all, static fn ( array $row ) => 0 === $row['step_index'] && 'step_completed' === $row['event'] );
		$this->assertSame( range( 1, 300 ), array_column( array_column( $rounds, 'state_after' ), 'count' ) );
		$this->assertSame( array_slice( $all, 0, 100 ), Queuety::workflow_timeline( $id ) );
		foreach ( [ 1, 2, 127, 128, 511, count( $all ) - 2, count( $all ) ] as $offset ) {
			$this->assertSame( array_slice( $all, $offset, 5 ), Queuety::workflow_events()->get_timeline( $id, 5, $offset ), "Offset $offset" );
		}
		$this->assertSame( [ 'count' => 300 ], Queuety::workflow_events()->get_state_at_step( $id, 0 ) );
	}

	public function test_a_large_state_is_not_stored_again_for_each_step(): void {
		$text = bin2hex( random_bytes( 50_000 ) );
		$id   = $this->play( $this->workflow( ...array_fill( 0, 50, Counts::class ) ), [ 'text' => $text ] );

		$stored = 0;
		foreach ( preg_grep( '/_workflows$/', $this->db->tables(), PREG_GREP_INVERT ) as $table ) {
			$stored += strlen( implode( array_map( implode( ... ), $this->db->rows( "SELECT * FROM $table" ) ) ) );
		}

		$this->assertLessThan( 300_000, $stored );
		$this->assertSame( [ 'text' => $text, 'count' => 25 ], Queuety::workflow_state_at( $id, 24 ) );
	}

	public function test_notes_belong_to_their_attempt_and_stay_out_of_the_state(): void {
		$code = 'Queuety::trace_input( [ "post" => 7 ] ); Queuety::trace_context( [ "a" => 1 ] ); Queuety::trace_context( [ "b" => 2 ] );
			return [ "done" => true, "_queuety_trace" => [ "context" => [ "c" => 3 ], "artifacts" => [ [ "key" => "brief" ] ] ] ];';
		Queuety::trace_context( [ 'outside' => true ] );
		$id = $this->play( $this->workflow( Runs::class, First::class ), [ 'code' => $code ] );

		[ $noted, $plain ] = $this->events( $id, 'step_completed' );

		$this->assert_includes( [ 'input' => [ 'post' => 7 ], 'output' => [ 'done' => true ], 'context' => [ 'a' => 1, 'b' => 2, 'c' => 3 ] ], $noted );
		$this->assertSame( [ [ 'key' => 'brief' ] ], $noted['artifacts'] );
		$this->assertEmpty( $plain['context'] );
		$this->assertSame( [ 'code' => $code, 'done' => true, 'first' => true ], $this->state_of( $id ) );
	}

	public function test_a_noted_output_replaces_only_what_the_timeline_shows(): void {
		$id = $this->play( $this->workflow( Runs::class ), [ 'code' => 'Queuety::trace_output( [ "shown" => 1 ] ); return [ "real" => 1 ];' ] );

		$this->assertSame( [ 'shown' => 1 ], $this->events( $id, 'step_completed' )[0]['output'] );
		$this->assertSame( [ 'code', 'real' ], array_keys( Queuety::workflow_state_at( $id, 0 ) ) );
	}

	public function test_a_failed_attempt_keeps_its_notes(): void {
		$code = 'Queuety::trace_context( [ "node" => "pay" ] ); throw new \Exception( "no" );';
		$id   = $this->play( $this->workflow( Runs::class )->max_attempts( 1 ), [ 'code' => $code ] );

		$this->assertSame( [ 'node' => 'pay' ], $this->events( $id, 'step_failed' )[0]['context'] );
	}

	public function test_the_trace_bundles_everything_about_a_run(): void {
		$id = $this->play( $this->workflow( First::class )->wait_for_signal( 'go' )->then( Second::class ) );
		Queuety::signal( $id, 'go' );
		Queuety::put_artifact( $id, 'draft', [ 1 ] );
		$this->flush();

		$trace = Queuety::workflow_trace( $id );

		$this->assert_has_keys( 'workflow steps events jobs logs artifacts chunks signals wait_dependencies', $trace );
		$this->assert_has_keys(
			'id name status state current_step total_steps parent_workflow_id parent_step_index started_at completed_at failed_at error_message deadline_at',
			$trace['workflow']
		);
		$this->assert_has_keys( 'step_index step_name step_type handler events latest', $trace['steps'][0] );
		$this->assert_has_keys( 'id queue handler payload priority status attempts max_attempts workflow_id step_index created_at', $trace['jobs'][0] );
		$this->assert_has_keys( 'id workflow_id signal_name payload received_at', $trace['signals'][0] );
		$this->assert_has_keys( 'id workflow_id artifact_key kind content metadata step_index created_at updated_at', $trace['artifacts'][0] );
		$this->assertSame( $this->events( $id ), $trace['events'] );
		$this->assertSame( [ 'step_completed', 'workflow_resumed', 'step_completed' ], array_column( array_column( $trace['steps'], 'latest' ), 'event' ) );
		$this->assertContains( 'workflow_completed', array_column( $trace['logs'], 'event' ) );
	}

	public function test_an_unknown_workflow_has_no_history(): void {
		$this->assertSame( [], Queuety::workflow_timeline( 999 ) );
		$this->assertNull( Queuety::workflow_state_at( 999, 0 ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::workflow_trace( 999 ) );
	}

	public function test_pruning_removes_old_history_and_never_leaves_a_wrong_state(): void {
		$old      = $this->play( $this->workflow( First::class ) );
		$straddle = $this->play( $this->workflow( First::class )->wait_for_signal( 'go' )->then( Second::class ), [ 'n' => 1 ] );
		$this->db->run( 'UPDATE {logs} SET created_at = created_at - INTERVAL 40 DAY' );
		Queuety::signal( $straddle, 'go' );
		$recent = $this->play( $this->workflow( First::class ) );

		$this->assertGreaterThan( 0, Queuety::workflow_events()->prune( 30 ) );

		$this->assertSame( [], $this->events( $old ) );
		$this->assertSame( [ 'first' => true ], Queuety::workflow_state_at( $recent, 0 ) );
		$this->assertContains( Queuety::workflow_state_at( $straddle, 2 ), [ null, $this->state_of( $straddle ) ] );
	}

	public function test_purging_the_log_never_leaves_a_wrong_state(): void {
		$id = $this->play( $this->workflow( First::class )->wait_for_signal( 'go' )->then( Second::class ), [ 'n' => 1 ] );
		$this->db->run( 'UPDATE {logs} SET created_at = created_at - INTERVAL 40 DAY' );
		Queuety::signal( $id, 'go' );
		$this->flush();

		Queuety::logger()->purge( 30 );

		$this->assertContains( Queuety::workflow_state_at( $id, 2 ), [ null, $this->state_of( $id ) ] );
		$this->assertContains( $this->events( $id, 'workflow_resumed' )[0]['state_after'] ?? null, [ null, [ 'n' => 1, 'first' => true ] ] );
	}

	public function test_the_commands_show_the_timeline_and_a_state(): void {
		$id = $this->play( $this->workflow( First::class, Second::class ), [ 'city' => 'Zürich' ] );

		$page = $this->site->json( 'queuety', 'workflow', 'timeline', $id, '--limit=2', '--offset=1' );

		$this->assertSame( [ 'step_completed', 'step_started' ], array_column( array_map( array_change_key_case( ... ), $page ), 'event' ) );
		$this->assertSame( [ 'city' => 'Zürich', 'first' => true ], json_decode( $this->site->wp( 'queuety', 'workflow', 'state-at', $id, 0 ), true ) );
		$this->assert_command_fails( 'step 5', $this->site->start( 'queuety', 'workflow', 'state-at', $id, 5 ) );
		$this->assert_command_fails( '999', $this->site->start( 'queuety', 'workflow', 'timeline', 999 ) );
	}
}

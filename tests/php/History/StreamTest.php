<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\History\Handlers\Streams;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class StreamTest extends HistoryTestCase {
	public function test_the_ending_gets_every_chunk_as_it_was_yielded_and_the_chunks_are_then_deleted(): void {
		$id = $this->play( $this->workflow( Streams::class, First::class ), [ 'parts' => [ "it's ", '', 5, '🍵' ] ] );

		$this->assertSame( [ [ "it's ", '', '5', '🍵' ] ], Journal::data( 'on_complete' ) );
		$this->assert_completed_cleanly( $id, 2 );
		$this->assertSame( 4, Journal::data( 'First' )[0]['chunks'] );
		$this->assertSame( 0, Queuety::chunk_store()->chunk_count( Journal::data( 'job' )[0] ) );
	}

	/** A network read may end in the middle of a character. */
	public function test_a_chunk_may_hold_any_bytes(): void {
		$this->play( $this->workflow( Streams::class )->max_attempts( 2 ), [ 'parts' => [ 'caf%C3', '%A9%00', 'throw' ] ] );

		$this->assertSame( [ [], [ "caf\xC3", "\xA9\0" ] ], Journal::data( 'stream' ) );
	}

	public function test_another_process_sees_each_chunk_while_the_stream_runs(): void {
		$id = $this->workflow( Streams::class )->dispatch( [ 'parts' => [ 'a', 'b', 'wait' ] ] );
		$this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'waiting' );

		$this->assertSame( 'ab', Queuety::chunk_store()->get_accumulated( Journal::data( 'job' )[0] ) );
		$chunk = Queuety::workflow_trace( $id )['chunks'][1];
		$this->assert_has_keys( 'job_id workflow_id step_index chunk_index content created_at', $chunk );
		$this->assert_includes( [ 'chunk_index' => 1, 'content' => 'b' ], $chunk );
	}

	public function test_later_attempts_and_a_retry_of_the_workflow_resume(): void {
		$id = $this->play( $this->workflow( Streams::class )->max_attempts( 2 ), [ 'parts' => [ 'a', 'b', 'throw', 'c' ] ] );
		$this->assertSame( 'the stream broke', $this->error_of( $id ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assertSame( [ [], [ 'a', 'b' ], [ 'a', 'b' ] ], Journal::data( 'stream' ) );
		$this->assertSame( [ [ 'a', 'b', 'throw', 'c' ] ], Journal::data( 'on_complete' ) );
	}

	public function test_it_resumes_after_its_worker_was_killed(): void {
		$id = $this->workflow( Streams::class )->max_attempts( 100 )->dispatch( [ 'parts' => [ 'a', 'b', 'die', 'c' ] ] );
		$this->standalone( 'Queuety::run_worker_pool( 1 );' );

		$this->assertSame( [ 'a', 'b' ], Journal::await( 'stream', 2 )->data );
		Gate::open( 'fixed' );

		$this->await_status( $id, 'completed', 30 );
		$this->assertSame( [ [ 'a', 'b', 'die', 'c' ] ], Journal::data( 'on_complete' ) );
	}

	public function test_the_chunks_outlive_an_ending_that_throws(): void {
		$this->play( $this->workflow( Streams::class )->max_attempts( 2 ), [ 'parts' => [ 'a', 'b' ], 'end_throws' => true ] );

		$this->assertSame( [ [], [ 'a', 'b' ] ], Journal::data( 'stream' ) );
	}

	public function test_each_round_and_each_branch_has_its_own_chunks(): void {
		$loop = Queuety::workflow( 'w' )->parallel( [ Streams::class, Streams::class ] )->then( Counts::class )->repeat_until( '0', 'count', 2 );

		$this->play( $loop, [ 'parts' => [ 'a', 'b' ] ] );

		$this->assertSame( array_fill( 0, 4, [] ), Journal::data( 'stream' ) );
		$this->assertSame( array_fill( 0, 4, [ 'a', 'b' ] ), Journal::data( 'on_complete' ) );
	}

	public function test_a_worker_that_lost_its_job_adds_no_chunk(): void {
		$this->site->define( [ 'QUEUETY_STALE_TIMEOUT' => 2 ] );
		$id     = $this->workflow( Streams::class )->dispatch( [ 'parts' => [ 'a', 'wait', 'b' ] ] );
		$frozen = $this->site->start( 'queuety', 'flush' );
		Journal::await( 'waiting' );
		$frozen->signal( SIGSTOP );
		Gate::open();
		$this->work();
		$this->await_status( $id, 'completed', 30 );

		$frozen->signal( SIGCONT )->exit_code();

		$this->assertSame( [], Queuety::workflow_trace( $id )['chunks'] );
		$this->assertSame( 3, $this->state_of( $id )['chunks'] );
	}

	public function test_a_chunk_that_is_no_text_fails_the_step(): void {
		$id = $this->play( $this->workflow( Streams::class )->max_attempts( 1 ), [ 'parts' => [ [ 'an' => 'array' ] ] ] );

		$this->assertMatchesRegularExpression( '/array/i', (string) $this->error_of( $id ) );
	}

	public function test_the_store_can_be_used_by_hand(): void {
		$store = Queuety::chunk_store();
		$store->append_chunk( 7, 1, 'b' );
		$store->append_chunk( 7, 0, 'a' );
		$store->append_chunk( 8, 0, 'other' );

		$this->assertSame( [ [ 'a', 'b' ], 2, 'ab' ], [ $store->get_chunks( 7 ), $store->chunk_count( 7 ), $store->get_accumulated( 7 ) ] );

		$store->clear_chunks( 7 );

		$this->assertSame( [ [], [ 'other' ] ], [ $store->get_chunks( 7 ), $store->get_chunks( 8 ) ] );
	}
}

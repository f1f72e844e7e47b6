<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;
use RuntimeException;

/** What the database refuses for good, and stored data that can't be read. */
final class RefusalTest extends TestCase {
	public function test_one_refused_result_fails_its_job_and_the_others_commit(): void {
		$this->db->run( "ALTER TABLE {workflows} ADD CONSTRAINT {no_poison} CHECK ( state NOT LIKE '{\"n\":40,%first%' )" );
		$ids = $this->dispatch_many( 60, $this->workflow( First::class ) );

		$this->flush();

		$this->assertSame( [ 59, 60 ], [ $this->count_workflows( 'completed' ), count( Journal::calls() ) ] );
		$this->assertMatchesRegularExpression( '/could not be stored.*no_poison/', $this->error_of( $ids[39] ) );
	}

	public function test_a_worker_whose_every_claim_fails_says_why(): void {
		$id = $this->workflow( First::class )->dispatch();
		$this->db->run( "ALTER TABLE {jobs} ADD CONSTRAINT {no_claims} CHECK ( status <> 'processing' )" );

		$this->assert_command_fails( 'no_claims', $this->site->start( 'queuety', 'flush' ) );
		$worker = $this->work();
		Wait::until( static fn () => str_contains( $worker->stderr(), 'no_claims' ), 'the cause' );

		$this->db->run( 'ALTER TABLE {jobs} DROP CONSTRAINT {no_claims}' );
		$this->await_status( $id, 'completed' );
		$this->assert_completed_cleanly( $id, 1 );
	}

	public function test_a_handler_that_meets_our_own_outage_spends_no_attempt(): void {
		$this->create_user( 'few', 'WITH MAX_USER_CONNECTIONS 1' );
		$id   = $this->workflow( Runs::class )->max_attempts( 1 )->dispatch( [ 'code' => 'Queuety::stats();' ] );
		$user = [ 'user' => 'few' ] + $this->credentials();
		$this->standalone( 'Queuety::init( new \Queuety\Connection( ...$user ) ); Queuety::worker()->run();', compact( 'user' ) );
		$put_off = fn () => $this->db->value( 'SELECT available_at FROM {jobs} WHERE error_message IS NOT NULL' );
		$first   = Wait::until( $put_off, 'the job to be put off' );
		Wait::until( static fn () => $put_off() > $first, 'the job to be put off again' );

		$this->db->run( 'ALTER USER few WITH MAX_USER_CONNECTIONS 9' );

		$this->await_status( $id, 'completed' );
		$this->assert_completed_cleanly( $id, 1 );
		$this->assertCount( 2, Journal::calls( 'Runs' ) );
	}

	public function test_a_damaged_batch_holds_up_no_job_and_logs_why_it_calls_nothing(): void {
		$id = Queuety::create_batch( [ [ 'handler' => Task::class ] ] )->dispatch()->id;
		$this->db->run( "UPDATE {batches} SET options = '{'" );

		$this->assertSame( 1, $this->flush() );

		$this->assertSame( [ 1, '{' ], [ $this->count_jobs( 'completed' ), $this->db->value( 'SELECT options FROM {batches}' ) ] );
		$this->assertStringContainsString( "batch $id are damaged", $this->db->value( 'SELECT MAX( error_message ) FROM {logs}' ) );
	}

	public function test_a_damaged_machine_refuses_events_and_keeps_its_data(): void {
		$id = Queuety::machine( 'door' )->state( 'shut' )->on( 'open', 'ajar' )->state( 'ajar' )->dispatch();
		$this->db->run( "UPDATE {state_machines} SET state = '{\"keys\":'" );

		$this->assert_throws( RuntimeException::class, "machine $id is damaged", static fn () => Queuety::machine_event( $id, 'open' ) );

		$this->assertSame( [ [ 'current_state' => 'shut', 'state' => '{"keys":' ] ], $this->db->rows( 'SELECT current_state, state FROM {state_machines}' ) );
	}

	public function test_a_damaged_signal_is_an_error_and_not_an_empty_answer(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'paid' )->then( Second::class )->dispatch();
		Queuety::signal( $id, 'paid', [ 'amount' => 5 ] );
		$this->db->run( "UPDATE {signals} SET payload = '{'" );

		$this->flush();

		$this->assertSame( [ 'First' ], Journal::names() );
		$this->assertStringContainsString( 'damaged', $this->error_of( $id ) );
	}

	public function test_a_job_whose_options_are_damaged_fails_and_holds_up_no_other(): void {
		[ $bad, $good ] = $this->dispatch_many( 2, $this->workflow( First::class ) );
		$this->db->run( "UPDATE {jobs} SET extras = '{' WHERE workflow_id = $bad" );

		$this->flush();

		$this->assertStringContainsString( 'damaged', $this->error_of( $bad ) );
		$this->assert_status( 'completed', $good );
	}

	public function test_a_damaged_schedule_fires_nothing_and_holds_up_no_other(): void {
		array_map( static fn ( string $handler ) => Queuety::schedule( $handler )->every( '1 hour' )->id(), [ 'bad', 'good' ] );
		$this->db->run( "UPDATE {schedules} SET next_run = '2020-01-01', terms = IF( handler = 'bad', '{', terms )" );

		$this->site->wp( 'queuety', 'schedule', 'run' );

		$this->assertSame( [ 'good' ], $this->db->column( 'SELECT handler FROM {jobs}' ) );
		$this->assert_throws( RuntimeException::class, 'schedule of bad is damaged', Queuety::scheduler()->list( ... ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Health;

use Queuety\Internal\Overview;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Journal;

final class UnfinishedWorkTest extends HealthTestCase {
	public function test_what_is_due_outside_the_queues_is_a_fault_while_no_worker_lives(): void {
		Queuety::schedule( Chore::class )->every( '1 hour' )->id();
		Queuety::workflow( 'a' )->wait_for_signal( 'go' )->or_time_out( hours: 1 )->dispatch();
		$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP() + INTERVAL 1 HOUR' );
		$this->assertSame( [], array_filter( Overview::due_since() ) );

		$this->add_undo( 1, 'pending' );
		$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP()', 'UPDATE {workflows} SET alarm_at = UTC_TIMESTAMP()' );
		$this->assert_fault( 'a schedule has been due.*\n.*queuety work.*\nFAULT.*a compensation.*\n.*\nFAULT.*time-out' );

		$this->site->define( [ 'DISABLE_WP_CRON' => false ] );
		$this->db->run( 'UPDATE {schedules} SET next_run = next_run - INTERVAL 6 MINUTE' );
		$this->assert_fault( 'a schedule has been due for 6 min.*\n.*\nWARNING.*a compensation.*WP-Cron' );

		$this->db->run( "INSERT INTO {workers} VALUES ( NULL, 0, 'host', 1, 'other', UTC_TIMESTAMP(), UTC_TIMESTAMP() + INTERVAL 1 HOUR )" );
		$this->assertStringNotContainsString( 'No worker lives', $this->site->wp( 'queuety', 'doctor' ) );
	}

	public function test_a_lost_worker_that_holds_a_job_is_a_fault(): void {
		Queuety::dispatch( Chore::class, [ 'waits' => true ] )->id();
		$worker = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Chore' );
		posix_kill( $worker->pid, SIGKILL );
		$this->db->run( 'UPDATE {workers} SET lease_ends_at = UTC_TIMESTAMP() - INTERVAL 1 SECOND' );

		$this->assert_fault( 'a lost one holds 1 job.*\n.*wp queuety work' );
	}

	public function test_the_classes_that_unfinished_work_needs_must_load(): void {
		$child = Queuety::workflow( 'child' )->for_each( 'items', 'Gone\Item', reducer_class: 'Gone\Reducer' );
		$this->workflow( First::class )->compensate_with( 'Gone\Undo' )->wait_for_signal( 'go' )->then( 'Gone\Ahead' )
			->run_workflow( 'child', $child )->on_cancel( 'Gone\Cancel' )->dispatch();
		$this->workflow( 'Gone\Failed' )->max_attempts( 1 )->dispatch();
		$this->workflow( Throws::class, 'Gone\AfterAnotherError' )->max_attempts( 1 )->dispatch();
		Queuety::cancel_workflow( $this->workflow( 'Gone\Cancelled' )->dispatch() );
		Queuety::machine( 'm' )->state( 'a' )->on( 'go', 'b', 'Gone\Guard' )->state( 'b' )->action( 'Gone\Action' )->on( 'back', 'a' )->dispatch();
		$this->flush();
		Queuety::dispatch( 'Gone\Job' )->delay( 3600 )->id();
		Queuety::dispatch( 'send_mail' )->delay( 3600 )->id();
		Queuety::schedule( 'Gone\Schedule' )->cron( '0 0 1 1 *' )->id();

		$output = $this->assert_fault( "classes that can't be loaded" );

		$names = [ 'Action', 'Ahead', 'Cancel', 'Failed', 'Guard', 'Item', 'Job', 'Reducer', 'Schedule', 'Undo' ];
		$this->assertStringContainsString( 'loaded: Gone\\' . implode( ', Gone\\', $names ) . ".\n", $output );
		$this->assertMatchesRegularExpression( '/^WARNING.*not registered here: send_mail\./m', $output );
	}

	public function test_a_step_that_is_behind_is_needed_only_if_a_loop_leads_back_to_it(): void {
		$this->workflow( First::class )->then( Second::class, 'again' )->wait_for_signal( 'go' )->repeat_until( 'again', 'done' )->dispatch();
		$this->flush();
		Queuety::register( 'third', Third::class );
		Queuety::dispatch( 'third' )->id();

		$this->assertSame( [ 'classes' => [ Second::class, Third::class ], 'names' => [] ], Overview::needed_classes() );
	}

	public function test_compensations_that_have_failed_for_good_are_a_fault(): void {
		array_map( fn ( int $id ) => $this->add_undo( $id, 'buried' ), [ 1, ...range( 1, 7 ) ] );

		$this->assert_fault( 'workflows 1, 2, 3, 4, 5 and 2 more.*\n.*wp queuety workflow retry-compensations <id>' );
	}

	private function add_undo( int $workflow, string $status ): void {
		$id = Queuety::dispatch( Chore::class )->id();
		$this->db->run( "UPDATE {jobs} SET kind = 'undo', status = '$status', queue = '__queuety', workflow_id = $workflow WHERE id = $id" );
	}
}

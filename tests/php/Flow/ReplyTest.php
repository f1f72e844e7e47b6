<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

/** A person's reply answers at most the wait that it was meant for. */
final class ReplyTest extends TestCase {
	public function test_a_reply_that_could_be_for_several_waits_needs_a_signal_name(): void {
		$id = $this->workflow()->wait_for_approval( 'manager' )->wait_for_approval( 'finance' )->then( First::class )->dispatch();

		$this->assert_throws( RuntimeException::class, "signal name.*'manager'", static fn () => Queuety::approve_workflow( $id ) );
		Queuety::approve_workflow( $id, signal_name: 'manager' );
		$this->assert_throws( RuntimeException::class, 'already', static fn () => Queuety::approve_workflow( $id, signal_name: 'manager' ) );
		$this->assert_command_fails( "signal name.*'finance'", $this->site->start( 'queuety', 'workflow', 'approve', $id ) );

		$this->assertSame( [ 0, [ 'finance' ] ], [ $this->flush(), Queuety::workflow_status( $id )->waiting_for ] );
	}

	public function test_a_spare_reply_does_not_answer_the_next_decision(): void {
		$id = $this->workflow()->wait_for_decision()->then( First::class )->wait_for_decision()->dispatch();
		Queuety::approve_workflow( $id );

		$this->assert_throws( RuntimeException::class, 'already', static fn () => Queuety::approve_workflow( $id ) );
		$this->assert_throws( RuntimeException::class, 'already', static fn () => Queuety::reject_workflow( $id ) );
		$this->flush();

		$this->assert_status( 'waiting_for_signal', $id );
		Queuety::reject_workflow( $id );
		$this->assertSame( 'rejected', $this->state_of( $id )['decision']['outcome'] );
	}

	public function test_a_double_click_on_an_approval_does_not_answer_a_later_decision(): void {
		$id = $this->workflow()->wait_for_approval()->then( First::class )->wait_for_decision()->dispatch();
		Queuety::approve_workflow( $id );

		$this->assert_throws( RuntimeException::class, 'already', static fn () => Queuety::approve_workflow( $id ) );
	}

	public function test_of_replies_that_race_only_one_is_accepted(): void {
		$id   = $this->workflow()->wait_for_decision()->then( First::class )->wait_for_decision()->dispatch();
		$code = 'Support\Journal::record( "ready" ); Support\Gate::pass(); Queuety::approve_workflow( $id );';
		$all  = array_map( fn () => $this->standalone( $code, [ 'id' => $id ] ), range( 1, 4 ) );
		Journal::await( 'ready', 4 );

		Gate::open();

		$this->assertCount( 1, array_filter( $all, static fn ( $process ) => 0 === $process->exit_code() ) );
		$this->assertSame( 1, $this->db->value( 'SELECT COUNT(*) FROM {signals}' ) );
	}

	public function test_one_early_reply_is_kept_and_plain_signals_all_are(): void {
		$id = $this->workflow( First::class )->wait_for_input( 'size' )->wait_for_signal( 'go' )->wait_for_signal( 'go' )->dispatch();

		Queuety::submit_workflow_input( $id, [ 'n' => 1 ] );
		$this->assert_throws( RuntimeException::class, 'already', static fn () => Queuety::submit_workflow_input( $id, [ 'n' => 2 ] ) );
		Queuety::signal( $id, 'go' );
		Queuety::signal( $id, 'go' );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'n' => 1 ], $this->state_of( $id )['input'] );
	}

	public function test_a_reply_that_names_its_step_answers_only_that_wait(): void {
		$id = $this->workflow()->wait_for_approval( 'a', name: 'one' )->wait_for_approval( 'b', name: 'two' )->dispatch();

		$this->assert_throws( RuntimeException::class, "not waiting.*'two'", static fn () => Queuety::approve_workflow( $id, step: 'two' ) );
		Queuety::approve_workflow( $id, step: 'one' );
		$this->assert_command_fails( "not waiting.*'one'", $this->site->start( 'queuety', 'workflow', 'approve', $id, '--step=one' ) );
		$this->assert_status( 'waiting_for_signal', $id );

		$this->site->wp( 'queuety', 'workflow', 'approve', $id, '--step=two' );
		$this->assert_status( 'completed', $id );
	}

	public function test_a_new_signal_does_not_read_those_that_the_wait_has_passed_over(): void {
		$id = $this->workflow()->wait_for_signals( [ 'editor', 'legal' ] )->dispatch();
		$this->db->make_numbers( 5000 );
		$rows = "SELECT $id, IF( i % 2, 'editor', 'x' ), '{}', NOW() FROM numbers";
		$this->db->run( "INSERT INTO {signals} ( workflow_id, signal_name, payload, received_at ) $rows" );
		Queuety::signal( $id, 'x' );

		$reads = $this->count_during(
			[ 'Handler_read_next', 'Handler_read_rnd_next', 'Handler_icp_attempts' ],
			function () use ( $id ): void {
				Queuety::signal( $id, 'editor' );
				$this->assertSame( [ 'editor' ], Queuety::workflow_status( $id )->wait_details['matched'] );
				Queuety::signal( $id, 'legal' );
			}
		);

		$this->assertLessThan( 2000, $reads );
		$this->assert_status( 'completed', $id );
	}
}

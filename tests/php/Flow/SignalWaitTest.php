<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Enums\WaitMode;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\TestCase;

final class SignalWaitTest extends TestCase {
	public function test_all_collects_one_signal_of_each_name(): void {
		$id = $this->workflow()->wait_for_signals( [ 'editor', 'legal' ], WaitMode::All, 'votes' )->dispatch();

		Queuety::signal( $id, 'legal', [ 'by' => 'lee' ] );
		Queuety::signal( $id, 'legal', [ 'by' => 'lou' ] );
		$details = Queuety::workflow_status( $id )->wait_details;
		$this->assertSame( [ [ 'legal' ], [ 'editor' ] ], [ $details['matched'], $details['remaining'] ] );
		Queuety::signal( $id, 'editor', [ 'by' => 'ed' ] );

		$this->assertSame( [ 'votes' => [ 'editor' => [ 'by' => 'ed' ], 'legal' => [ 'by' => 'lee' ] ] ], $this->state_of( $id ) );
	}

	public function test_without_a_result_key_payloads_merge_in_the_order_of_the_names(): void {
		$id = $this->workflow()->wait_for_signals( [ 'a', 'b' ] )->dispatch();

		Queuety::signal( $id, 'b', [ 'last' => 'b' ] );
		Queuety::signal( $id, 'a', [ 'last' => 'a' ] );

		$this->assertSame( [ 'last' => 'b' ], $this->state_of( $id ) );
	}

	public function test_any_takes_the_oldest_signal_and_leaves_the_other_for_a_later_wait(): void {
		$id = $this->workflow( First::class )->wait_for_signals( [ 'a', 'b' ], WaitMode::Any, 'one' )->wait_for_signal( 'a', 'two' )->dispatch();
		Queuety::signal( $id, 'b', [ 1 ] );
		Queuety::signal( $id, 'a', [ 2 ] );

		$this->flush();

		$this->assertSame( [ 'first' => true, 'one' => [ 'b' => [ 1 ] ], 'two' => [ 2 ] ], $this->state_of( $id ) );
	}

	public function test_matching_and_correlation_apply_to_every_name(): void {
		$id = $this->workflow()->wait_for_signals( [ 'a', 'b' ], match_payload: [ 'from' => [ 'app' => 'crm' ] ], correlation_key: 'order' )
			->dispatch( [ 'order' => 7 ] );
		$right = [ 'order' => 7, 'from' => [ 'app' => 'crm', 'version' => 2 ] ];

		Queuety::signal( $id, 'a', $right );
		foreach ( [ [ 'order' => 8 ], [ 'order' => '7' ], [ 'from' => [ 'app' => 'erp' ] ], [ 'from' => 'crm' ] ] as $wrong ) {
			Queuety::signal( $id, 'b', $wrong + $right );
			$this->assert_status( 'waiting_for_signal', $id );
		}
		Queuety::signal( $id, 'b', $right );

		$this->assert_status( 'completed', $id );
	}

	public function test_replies_reach_their_waits_under_the_default_keys(): void {
		$id = $this->workflow()->wait_for_approval()->wait_for_input()->wait_for_decision()->dispatch();

		Queuety::approve_workflow( $id, [ 'by' => 'ann' ] );
		Queuety::submit_workflow_input( $id, [ 'note' => 'shorter' ] );
		Queuety::reject_workflow( $id, [ 'why' => 'late' ] );

		$decision = [ 'outcome' => 'rejected', 'signal' => 'rejected', 'data' => [ 'why' => 'late' ] ];
		$this->assertSame( [ 'approval' => [ 'by' => 'ann' ], 'input' => [ 'note' => 'shorter' ], 'decision' => $decision ], $this->state_of( $id ) );
	}

	public function test_a_named_signal_is_sent_as_it_is(): void {
		$id = $this->workflow()->wait_for_approval( 'legal' )->dispatch();

		Queuety::approve_workflow( $id, signal_name: 'editor' );
		$this->assert_status( 'waiting_for_signal', $id );
		Queuety::approve_workflow( $id, signal_name: 'legal' );

		$this->assert_status( 'completed', $id );
	}

	public function test_the_commands_send_what_the_workflow_waits_for(): void {
		$id = $this->workflow()->wait_for_decision( result_key: 'one' )->wait_for_decision( 'yes', 'no', 'two' )->wait_for_input( 'notes' )
			->wait_for_approval( 'legal' )->wait_for_signal( 'paid', 'payment' )->dispatch();

		$this->site->wp( 'queuety', 'workflow', 'approve', $id, '--data={"by":"ann"}' );
		$this->site->wp( 'queuety', 'workflow', 'reject', $id, '--signal=no' );
		$this->site->wp( 'queuety', 'workflow', 'input', $id, '--data={"note":"ok"}' );
		$this->site->wp( 'queuety', 'workflow', 'approve', $id, '--signal=legal' );
		$this->site->wp( 'queuety', 'workflow', 'signal', $id, 'paid', '--data={"total":1.0}' );

		$this->assert_status( 'completed', $id );
		$this->assertSame(
			[
				'one'      => [ 'outcome' => 'approved', 'signal' => 'approved', 'data' => [ 'by' => 'ann' ] ],
				'two'      => [ 'outcome' => 'rejected', 'signal' => 'no', 'data' => [] ],
				'input'    => [ 'note' => 'ok' ],
				'approval' => [],
				'payment'  => [ 'total' => 1.0 ],
			],
			$this->state_of( $id )
		);
	}

	public function test_the_commands_refuse_bad_input_and_send_nothing(): void {
		[ $id, $cancelled ] = $this->dispatch_many( 2, $this->workflow()->wait_for_approval() );
		Queuety::cancel_workflow( $cancelled );
		$command = fn ( ...$arguments ) => $this->site->start( 'queuety', 'workflow', ...$arguments );

		$this->assert_command_fails( 'No workflow has the id 999', $command( 'signal', 999, 'approval' ) );
		$this->assert_command_fails( 'JSON', $command( 'approve', $id, '--data={oops' ) );
		$this->assert_command_fails( '--data is a single value', $command( 'input', $id, '--data=5' ) );
		$this->assert_command_fails( 'cancelled', $command( 'reject', $cancelled ) );
		$this->assertSame( 0, $this->db->value( 'SELECT COUNT(*) FROM {signals}' ) );
	}
}

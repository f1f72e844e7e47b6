<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class PauseTest extends TestCase {
	public function test_a_paused_workflow_goes_no_further_until_it_is_resumed(): void {
		$id = $this->workflow( First::class, Second::class, Third::class )->dispatch();
		$this->run_one();

		Queuety::pause_workflow( $id );
		$this->flush();
		$this->assert_status( 'paused', $id );
		$this->assertSame( [ 'First' ], Journal::names() );

		Queuety::resume_workflow( $id );
		$this->flush();
		$this->assertSame( [ 'First', 'Second', 'Third' ], Journal::names() );
		$this->assertSame( [ 1, 1 ], [ $this->count_events( $id, 'workflow_paused' ), $this->count_events( $id, 'workflow_resumed' ) ] );
	}

	public function test_a_pause_and_resume_before_the_step_ran_runs_it_once(): void {
		$id = $this->workflow( First::class )->dispatch();

		Queuety::pause_workflow( $id );
		Queuety::resume_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'First' ], Journal::names() );
		$this->assert_completed_cleanly( $id, 1 );
	}

	/**
	 * @testWith [true]
	 *           [false]
	 */
	public function test_a_pause_during_a_step_keeps_its_result( bool $resume_during_step ): void {
		$id    = $this->workflow( Gated::class, Second::class )->dispatch();
		$flush = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'Gated' );

		Queuety::pause_workflow( $id );
		$resume_during_step && Queuety::resume_workflow( $id );
		Gate::open();
		$flush->finish();
		$this->assert_status( $resume_during_step ? 'completed' : 'paused', $id );
		$resume_during_step || Queuety::resume_workflow( $id );
		$this->flush();

		$this->assertSame( [ 'Gated', 'Gated.done', 'Second' ], Journal::names() );
		$this->assert_completed_cleanly( $id, 2 );
	}

	public function test_a_resume_does_not_cut_a_delay_short(): void {
		$id = $this->workflow()->delay( hours: 1 )->then( First::class )->dispatch();

		Queuety::pause_workflow( $id );
		Queuety::resume_workflow( $id );

		$this->assertSame( 0, $this->flush() );
		$this->assertEqualsWithDelta( 3600, $this->due_in( $id ), 5 );
	}

	public function test_pausing_a_waiting_workflow_does_nothing(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'go' )->dispatch();
		$this->flush();

		Queuety::pause_workflow( $id );

		$this->assert_status( 'waiting_for_signal', $id );
	}

	public function test_only_a_paused_workflow_can_be_resumed(): void {
		$id = $this->workflow( First::class )->dispatch();

		$this->assert_throws( RuntimeException::class, 'paused|running', static fn () => Queuety::resume_workflow( $id ) );
		$this->assertSame( 1, $this->flush() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Operations;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class ActionsTest extends TestCase {
	public function test_a_worker_fires_each_outcome_after_its_commit(): void {
		$this->site->load( __DIR__ . '/Fixtures/listeners.php' );
		$good = $this->workflow( First::class )->dispatch();
		$bad  = $this->workflow( RetriesAtOnce::class )->max_attempts( 2 )->dispatch();
		$late = $this->workflow()->delay( hours: 1 )->must_complete_within( seconds: 1 )->dispatch();

		$this->work();

		$seen = static fn ( string $outcome ): array => array_slice( array_values( Journal::await( $outcome )->data ), 0, 2 );
		$this->assertSame( [ $this->jobs_of( $good )[0]['id'], 'completed' ], $seen( 'job_completed' ) );
		$this->assertSame( [ $good, 'completed' ], $seen( 'workflow_completed' ) );
		$this->assertSame( [ $this->jobs_of( $bad )[0]['id'], 'buried' ], $seen( 'job_buried' ) );
		$this->assertSame( [ $bad, 'failed' ], $seen( 'workflow_failed' ) );
		$this->assertSame( [ $late, 'failed' ], $seen( 'workflow_deadline_exceeded' ) );
		$this->assertSame( [ 'boom' ], array_column( Journal::data( 'job_failed' ), 'error_message' ) );
	}

	public function test_a_cancel_fires_its_action_before_it_returns(): void {
		$this->site->load( __DIR__ . '/Fixtures/listeners.php' );
		$id = $this->workflow( First::class )->dispatch();

		$seen = $this->fpm->evaluate( 'Queuety::cancel_workflow( $id ); return Support\Journal::data( "workflow_cancelled" );', compact( 'id' ) );

		$this->assertSame( [ [ 'id' => $id, 'status' => 'cancelled', 'workflow_id' => $id, 'name' => 'test' ] ], $seen );
	}

	public function test_a_listener_that_throws_changes_no_outcome_and_costs_no_other_its_action(): void {
		$this->site->load( __DIR__ . '/Fixtures/listeners.php' );
		Gate::open( 'listener' );
		$ids = $this->dispatch_many( 30, $this->workflow( First::class, Second::class ) );

		$flush = $this->site->start( 'queuety', 'flush' );

		$this->assertSame( "Success: Jobs run: 60.\n", $flush->finish() );
		$this->assertSame( 30, $this->count_workflows( 'completed' ) );
		$this->assertEqualsCanonicalizing( $ids, array_column( Journal::data( 'workflow_completed' ), 'id' ) );
		$this->assertSame( [ 60, 0 ], [ count( Journal::calls( 'job_completed' ) ), count( Journal::calls( 'job_failed' ) ) ] );
		$this->assertStringContainsString( 'the listener is broken', $flush->stderr() );
	}

	public function test_with_no_listener_and_no_webhook_nothing_is_stored_or_asked(): void {
		$this->dispatch_many( 5, $this->workflow( First::class ) );
		$this->workflow( RetriesAtOnce::class )->dispatch();
		// Asking for the webhooks would now fail.
		$this->db->run( 'ALTER TABLE {webhooks} DROP COLUMN url' );

		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ 5, 1 ], [ $this->count_workflows( 'completed' ), $this->count_workflows( 'failed' ) ] );
		$this->assertSame( [ 'step' ], $this->db->column( 'SELECT DISTINCT kind FROM {logs} WHERE kind IS NOT NULL' ) );
	}

	public function test_an_outcome_in_a_process_without_the_listener_fires_in_a_worker_that_has_it(): void {
		$this->site->load( __DIR__ . '/Fixtures/listeners.php' );
		$id = $this->workflow( First::class )->dispatch();
		$this->flush();

		$this->site->wp( 'queuety', 'flush' );
		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( [ $id ], array_column( Journal::data( 'workflow_completed' ), 'id' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use Queuety\Queuety;
use RuntimeException;

/** Reads workflows from the documented tables and the public API. */
trait ObservesWorkflows {
	protected function status_of( int $id ): ?string {
		return $this->db->value( 'SELECT status FROM {workflows} WHERE id = ?', $id );
	}

	protected function state_of( int $id ): array {
		return Queuety::workflow_status( $id )->state;
	}

	protected function error_of( int $id ): ?string {
		return $this->db->value( 'SELECT error_message FROM {workflows} WHERE id = ?', $id );
	}

	protected function jobs_of( int $id ): array {
		return $this->db->rows( 'SELECT * FROM {jobs} WHERE workflow_id = ? ORDER BY id', $id );
	}

	protected function count_jobs( string $status ): int {
		return $this->db->value( 'SELECT COUNT(*) FROM {jobs} WHERE status = ?', $status );
	}

	protected function count_workflows( string $status = '%' ): int {
		return $this->db->value( 'SELECT COUNT(*) FROM {workflows} WHERE status LIKE ?', $status );
	}

	protected function count_events( int $id, string $event ): int {
		return $this->db->value( 'SELECT COUNT(*) FROM {logs} WHERE workflow_id = ? AND event = ?', $id, $event );
	}

	/** The log rows of a workflow's failed attempts. */
	protected function failures_of( int $id ): array {
		return $this->db->rows( "SELECT * FROM {logs} WHERE workflow_id = ? AND event IN ( 'failed', 'buried' ) ORDER BY id", $id );
	}

	/** Seconds until the workflow's pending job is due. */
	protected function due_in( int $id ): float {
		$sql = "SELECT TIMESTAMPDIFF( MICROSECOND, UTC_TIMESTAMP( 6 ), available_at ) FROM {jobs} WHERE workflow_id = ? AND status = 'pending'";
		return ( $this->db->value( $sql, $id ) ?? $this->fail( "Workflow $id has no pending job." ) ) / 1e6;
	}

	/** The stored deadline as a Unix time. */
	protected function deadline_of( int $id ): int {
		return strtotime( $this->db->value( 'SELECT deadline_at FROM {workflows} WHERE id = ?', $id ) . ' UTC' );
	}

	/** The column shows whole seconds, so the deadline has surely passed one second after it. */
	protected function outlast_deadline( int $id ): void {
		$passed = $this->deadline_of( $id ) + 1;
		Wait::until( static fn () => microtime( true ) > $passed, "the deadline of workflow $id" );
	}

	/** Returns the time at which the status was first seen. */
	protected function await_status( int $id, string $status, float $seconds = 15 ): float {
		try {
			Wait::until( fn () => $this->status_of( $id ) === $status, "workflow $id to be $status", $seconds );
		} catch ( RuntimeException $error ) {
			$this->fail( "{$error->getMessage()}\nIt is {$this->status_of( $id )} ({$this->error_of( $id )}); jobs: " . json_encode( $this->jobs_of( $id ) ) );
		}
		$this->addToAssertionCount( 1 );
		return microtime( true );
	}

	/** Waits until no workflow is running, and asserts how many have completed. */
	protected function await_completed( int $count, float $seconds = 30 ): void {
		Wait::until( fn () => 0 === $this->count_workflows( 'running' ), 'every workflow to end', $seconds, 0.05 );
		$errors = $this->db->column( 'SELECT DISTINCT error_message FROM {workflows}' );
		$this->assertSame( $count, $this->count_workflows( 'completed' ), implode( "\n", $errors ) );
	}

	protected function assert_status( string $status, int $id ): void {
		$this->assertSame( $status, $this->status_of( $id ), (string) $this->error_of( $id ) );
	}

	protected function assert_expired( int $id ): void {
		$this->assert_status( 'failed', $id );
		$this->assertSame( 'Deadline exceeded', $this->error_of( $id ) );
	}

	/** Each step's result was committed exactly once, on its first attempt. */
	protected function assert_completed_cleanly( int $id, int $steps ): void {
		$this->assert_status( 'completed', $id );
		$this->assertSame( [], $this->failures_of( $id ) );
		$attempts = $this->db->column( "SELECT attempt FROM {logs} WHERE workflow_id = ? AND event = 'completed'", $id );
		$this->assertSame( array_fill( 0, $steps, 1 ), $attempts );
		$this->assertSame( 1, $this->count_events( $id, 'workflow_completed' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\Meddles;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\LossyProxy;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

/** A workflow that has a worker to itself commits its steps without reading its row first. */
final class LoneWorkflowTest extends TestCase {
	protected function tearDown(): void {
		Meddles::$before = null;
		parent::tearDown();
	}

	public static function changes(): array {
		return [
			'a pause'           => [ "UPDATE {workflows} SET status = 'paused'", 'paused', 30 ],
			'an end'            => [ "UPDATE {workflows} SET status = 'cancelled'", 'cancelled', 29 ],
			'a passed deadline' => [ "UPDATE {workflows} SET deadline_at = '2020-01-01'", 'failed', 29 ],
			'a later visit'     => [ 'UPDATE {workflows} SET visit = visit + 1', 'running', 29 ],
			'a lost claim'      => [ "UPDATE {jobs} SET status = 'buried' WHERE status = 'processing'", 'running', 29 ],
			'a lost workflow'   => [ 'DELETE FROM {workflows}', null, null ],
		];
	}

	/** @dataProvider changes */
	public function test_a_change_during_a_step_is_never_written_over( string $change, ?string $status, ?int $count ): void {
		// Now and then a step's commit reads first anyway, so one try could pass by luck.
		foreach ( range( 1, 5 ) as $try ) {
			$this->db->run( 'DELETE FROM {workflows}', 'DELETE FROM {jobs}' );
			$id              = $this->workflow( ...array_fill( 0, 40, Meddles::class ) )->dispatch( [ 'last' => 40 ] );
			Meddles::$before = fn ( int $count ) => 30 === $count && $this->db->run( $change );

			$this->assertSame( 30, $this->flush() );
			$this->assertSame( [ $status, $count ], [ $this->status_of( $id ), Queuety::workflow_status( $id )?->state['count'] ] );
		}
	}

	public function test_a_state_that_changes_during_a_step_is_kept(): void {
		$id              = $this->workflow( ...array_fill( 0, 60, Meddles::class ) )->dispatch( [ 'last' => 60 ] );
		$change          = "UPDATE {workflows} SET state = JSON_SET( state, '$.k%d', 1 ), state_version = state_version + 1";
		Meddles::$before = fn ( int $count ) => 0 === $count % 10 && $this->db->run( sprintf( $change, $count ) );

		$this->flush();

		$this->assertSame( [ 'k10', 'k20', 'k30', 'k40', 'k50', 'k60' ], array_values( preg_grep( '/^k/', array_keys( $this->state_of( $id ) ) ) ) );
		$this->assert_completed_cleanly( $id, 60 );
	}

	/** @dataProvider \QueuetyTests\Storage\LostCommitTest::losses */
	public function test_a_step_whose_commit_is_lost_is_neither_repeated_nor_dropped( string $loss ): void {
		$id = $this->workflow( ...array_fill( 0, 60, Meddles::class ) )->dispatch( [ 'last' => 60 ] );
		Queuety::init( $this->connection( host: LossyProxy::start( 'count":37', $loss ) ) );

		$this->assertSame( 60, $this->flush() );

		$this->assertCount( 1, Journal::calls( 'cut' ) );
		$this->assertSame( 60, $this->state_of( $id )['count'] );
		$this->assert_completed_cleanly( $id, 60 );
	}

	public function test_a_takeover_from_a_worker_in_full_flight_strands_no_step(): void {
		$loop = Queuety::workflow( 'loop' )->then( Meddles::class, 'step' )->repeat_until( 'step', 'done' )->max_attempts( 1000 );
		$id   = $loop->dispatch( [ 'last' => PHP_INT_MAX ] );
		$this->work();
		$stranded = "SELECT COUNT(*) FROM {jobs} WHERE status = 'processing' AND worker_id NOT IN ( SELECT id FROM {workers} )";

		$taken = 0;
		Wait::until( fn () => 15 < $this->db->rows( "SHOW GLOBAL STATUS LIKE 'Uptime'" )[0]['Value'], 'a whole lease of uptime', 30 );
		while ( $taken < 25 ) {
			$count = $this->state_of( $id )['count'] ?? 0;
			Wait::until( fn () => ( $this->state_of( $id )['count'] ?? 0 ) > $count + 20, 'more steps' );
			$this->db->run( "UPDATE {workers} SET lease_ends_at = '2020-01-01'" );
			$taken += Queuety::recover_stale_jobs();
			$this->assertSame( 0, $this->db->value( $stranded ) );
		}

		Queuety::cancel_workflow( $id );
		$merged = $this->db->value( "SELECT COUNT(*) FROM {logs} WHERE event = 'completed' AND merged" );
		$this->assertSame( $merged, $this->state_of( $id )['count'] );
	}
}

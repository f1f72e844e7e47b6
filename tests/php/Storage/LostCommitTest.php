<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\LossyProxy;
use QueuetyTests\Support\TestCase;

final class LostCommitTest extends TestCase {
	public static function losses(): array {
		return [
			'the reply is lost'   => [ LossyProxy::LOSE_REPLY ],
			'the request is lost' => [ LossyProxy::LOSE_REQUEST ],
		];
	}

	/** @dataProvider losses */
	public function test_a_result_is_neither_repeated_nor_dropped( string $loss ): void {
		$id = $this->workflow( Gated::class, Counts::class )->max_attempts( 1 )->dispatch( [ 'gate' => false ] );
		$this->site->define( [ 'DB_HOST' => LossyProxy::start( 'gated_by', $loss ) ] );

		$this->site->start( 'queuety', 'work' );

		// Well inside the lease, so a job that was claimed in the lost commit must not wait for a takeover.
		$this->await_status( $id, 'completed', 10 );
		$this->assertSame( [ 'Gated', 'cut', 'Counts' ], Journal::names() );
		$this->assert_completed_cleanly( $id, 2 );
	}

	/** @dataProvider losses */
	public function test_a_dispatch_is_neither_repeated_nor_dropped( string $loss ): void {
		Queuety::init( $this->connection( host: LossyProxy::start( 'landmark', $loss ) ) );

		$id = $this->workflow( First::class )->dispatch( [ 'landmark' => 1 ] );

		$this->assertSame( [ 'cut' ], Journal::names() );
		$this->assertSame( [ $id ], $this->db->column( 'SELECT id FROM {workflows}' ) );
		$this->assertSame( 1, $this->flush() );
	}

	/** @dataProvider losses */
	public function test_a_signal_is_neither_repeated_nor_dropped( string $loss ): void {
		$id = $this->workflow()->wait_for_signal( 'go' )->wait_for_signal( 'go' )->dispatch();
		Queuety::init( $this->connection( host: LossyProxy::start( 'landmark', $loss ) ) );

		Queuety::signal( $id, 'go', [ 'landmark' => 1 ] );

		$this->assertSame( [ 'cut' ], Journal::names() );
		$this->assertSame( 1, Queuety::workflow_status( $id )->current_step );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Workers;

use Queuety\Heartbeat;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class HeartbeatTest extends TestCase {
	public function test_a_beat_records_progress_while_the_handler_runs(): void {
		$this->work();
		$code = '\Queuety\Heartbeat::beat( [ "done" => 3 ] ); \Queuety\Heartbeat::beat(); Support\Gate::pass();';
		$id   = $this->workflow( Runs::class )->dispatch( [ 'code' => $code ] );

		$progress = Wait::until( fn () => $this->jobs_of( $id )[0]['heartbeat_data'], 'the progress to show' );

		$this->assertSame( [ 'done' => 3 ], json_decode( $progress, true ) );
	}

	public function test_the_current_job_is_known_only_inside_a_handler(): void {
		$ids = $this->dispatch_many( 30, $this->workflow( Runs::class ), [ 'code' => 'return [ "job" => \Queuety\Heartbeat::current_job_id() ];' ] );

		$this->flush();
		Heartbeat::beat( [ 'outside' => true ] );

		foreach ( $ids as $id ) {
			$this->assertSame( $this->jobs_of( $id )[0]['id'], $this->state_of( $id )['job'] );
		}
		$this->assertNull( Heartbeat::current_job_id() );
		$this->assertSame( [ null ], $this->db->column( 'SELECT DISTINCT heartbeat_data FROM {jobs}' ) );
	}
}

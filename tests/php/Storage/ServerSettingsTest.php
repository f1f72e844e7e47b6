<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class ServerSettingsTest extends TestCase {
	/**
	 * @testWith ["+09:00", "America/Los_Angeles"]
	 *           ["-08:00", "Asia/Tokyo"]
	 */
	public function test_delays_and_deadlines_are_exact_in_any_time_zone( string $server_zone, string $process_zone ): void {
		$this->set_global( 'time_zone', "'$server_zone'" );
		Queuety::init( $this->connection() );
		$this->await_workers( $this->site->using( [ 'TZ' => $process_zone ] )->start( 'queuety', 'work' ) );

		$prompt = $this->workflow( First::class )->delay( 1 )->then( Second::class )->must_complete_within( minutes: 1 )->dispatch();
		$late   = $this->workflow()->delay( minutes: 1 )->must_complete_within( 1 )->dispatch();
		$this->assertEqualsWithDelta( time() + 60, $this->deadline_of( $prompt ), 2 );

		$this->await_status( $late, 'failed' );
		$this->await_status( $prompt, 'completed' );
		$this->assertGreaterThanOrEqual( 1, Journal::await( 'Second' )->at - Journal::await( 'First' )->at );
		$this->assertEqualsWithDelta( time(), strtotime( $this->db->value( 'SELECT MAX( created_at ) FROM {logs}' ) . ' UTC' ), 5 );
	}

	/**
	 * @testWith ["sql_mode", "''"]
	 *           ["sql_mode", "'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY'"]
	 *           ["auto_increment_increment", "3"]
	 *           ["autocommit", "0"]
	 */
	public function test_results_do_not_depend_on_a_server_setting( string $name, string $value ): void {
		$this->set_global( $name, $value );
		Queuety::init( $this->connection() );
		$text = "it's \"quoted\" \\ 🍵";
		$ids  = $this->dispatch_many( 100, $this->workflow( Counts::class, Counts::class, Counts::class ), [ 'text' => $text ] );
		$bad  = $this->workflow( RetriesAtOnce::class )->dispatch( [ 'message' => rawurlencode( $text ) ] );

		$this->work( '--workers=2' );
		$this->await_completed( 100 );

		foreach ( $ids as $i => $id ) {
			$this->assertSame( [ 'n' => $i + 1, 'text' => $text, 'count' => 3 ], $this->state_of( $id ) );
		}
		$this->assertCount( 300, Journal::calls( 'Counts' ) );
		$this->assertSame( [ $text, $text, $text ], array_column( $this->failures_of( $bad ), 'error_message' ) );
		$strays = 'SELECT COUNT(*) FROM {logs} l LEFT JOIN {jobs} j ON j.id = l.job_id AND j.workflow_id = l.workflow_id AND j.step_index = l.step_index';
		$this->assertSame( 0, $this->db->value( "$strays WHERE l.event = 'completed' AND j.id IS NULL" ) );
	}
}

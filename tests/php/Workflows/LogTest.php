<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use DateTimeImmutable;
use DateTimeZone;
use DomainException;
use Queuety\Enums\LogEvent;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\TestCase;

final class LogTest extends TestCase {
	public function test_a_workflow_tells_its_story_in_order(): void {
		$id = $this->workflow( First::class, Second::class )->dispatch();
		$this->workflow( Third::class )->dispatch();
		$this->flush();

		$this->assertSame(
			[
				[ 'workflow_started', 'test', null ],
				[ 'started', First::class, 0 ],
				[ 'completed', First::class, 0 ],
				[ 'started', Second::class, 1 ],
				[ 'completed', Second::class, 1 ],
				[ 'workflow_completed', 'test', null ],
			],
			array_map( static fn ( array $entry ) => [ $entry['event'], $entry['handler'], $entry['step_index'] ], Queuety::logger()->for_workflow( $id ) )
		);
	}

	public function test_a_failed_attempt_names_its_error(): void {
		$id = $this->workflow( Throws::class )->dispatch();
		$this->flush();

		$entries = array_column( Queuety::logger()->for_job( $this->jobs_of( $id )[0]['id'] ), null, 'event' );

		$expected = [ 'workflow_id' => $id, 'queue' => 'default', 'attempt' => 1, 'error_message' => 'boom', 'error_class' => DomainException::class ];
		$this->assertEquals( $expected, array_intersect_key( $entries['failed'], $expected ) );
		$this->assertIsInt( $entries['failed']['duration_ms'] );
		$this->assertEqualsWithDelta( time(), strtotime( "{$entries['failed']['created_at']} UTC" ), 5 );
	}

	public function test_entries_can_be_found_by_handler_and_by_event(): void {
		$this->dispatch_many( 3, $this->workflow( First::class, Second::class ) );
		$this->flush();
		$logger = Queuety::logger();

		$this->assertSame( array_fill( 0, 6, First::class ), array_column( $logger->for_handler( First::class ), 'handler' ) );
		$this->assertCount( 3, $logger->for_handler( First::class, limit: 3 ) );
		$this->assertSame( array_fill( 0, 6, 'started' ), array_column( $logger->for_event( LogEvent::Started ), 'event' ) );
		$this->assertSame( [ 'completed', 'completed' ], array_column( $logger->for_event( LogEvent::Completed, 2 ), 'event' ) );
	}

	public function test_since_honours_the_time_zone_of_its_argument(): void {
		$this->dispatch_many( 2, $this->workflow( First::class ) );

		$this->assertCount( 2, Queuety::logger()->since( new DateTimeImmutable( '-1 minute', new DateTimeZone( '+09:00' ) ) ) );
		$this->assertCount( 1, Queuety::logger()->since( new DateTimeImmutable( '-1 minute' ), 1 ) );
		$this->assertCount( 0, Queuety::logger()->since( new DateTimeImmutable( '+1 minute', new DateTimeZone( '-08:00' ) ) ) );
	}

	public function test_purge_deletes_only_old_entries(): void {
		[ $old, $new ] = $this->dispatch_many( 2, $this->workflow( First::class ) );
		$this->flush();
		$this->db->run( 'UPDATE {workflows} SET completed_at = completed_at - INTERVAL 31 DAY' );
		$this->db->rows( 'UPDATE {logs} SET created_at = created_at - INTERVAL IF( workflow_id = ?, 31, 29 ) DAY', $old );

		$this->assertSame( 3, Queuety::logger()->purge( older_than_days: 30 ) );

		$this->assertSame( [ $new ], $this->db->column( 'SELECT DISTINCT workflow_id FROM {logs}' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use Queuety\Enums\LogEvent;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\TestCase;

/** Reads whose cost to the database must not grow with what is stored. */
final class ReadCostTest extends TestCase {
	public function test_a_page_of_a_machines_history_reads_only_its_own_rows(): void {
		$id = Queuety::machine( 'door' )->state( 'shut' )->on( 'push', 'open' )->state( 'open' )->on( 'push', 'shut' )->dispatch();
		array_map( static fn ( int $n ) => Queuety::machine_event( $id, 'push', [ 'n' => $n ] ), range( 1, 200 ) );
		$first = array_slice( Queuety::machine_timeline( $id, null ), 0, 10 );

		$rows = $this->count_during( [ 'Handler_read_next' ], fn () => $this->assertSame( $first, Queuety::machine_timeline( $id, 10 ) ) );

		$this->assertLessThan( 50, $rows );
	}

	public function test_the_log_of_a_rare_handler_or_event_is_found_without_reading_the_rest(): void {
		Queuety::dispatch( Throws::class )->max_attempts( 1 )->id();
		$this->flush();
		$this->dispatch_many( 1000, $this->workflow( First::class ) );
		$this->flush();
		$this->db->run( 'ANALYZE TABLE {logs}' );

		$rows = $this->count_during(
			[ 'Handler_read_next', 'Handler_read_prev', 'Handler_read_rnd_next' ],
			function () {
				$this->assertSame( [ 'buried', 'started' ], array_column( Queuety::logger()->for_handler( Throws::class, 50 ), 'event' ) );
				$this->assertSame( [ Throws::class ], array_column( Queuety::logger()->for_event( LogEvent::Buried, 50 ), 'handler' ) );
			}
		);

		$this->assertLessThan( 1000, $rows );
	}

	public function test_a_list_of_waiting_workflows_takes_few_queries_and_keeps_their_waits_apart(): void {
		$ids = $this->dispatch_many( 20, Queuety::workflow( 'a' )->wait_for_signals( [ 'paid', 'packed' ] ) );
		$end = $this->workflow( First::class )->dispatch();
		array_map( static fn ( int $id ) => Queuety::workflow( 'b' )->wait_for_workflows( [ $id, $end ] )->dispatch(), $ids );
		$this->flush();
		Queuety::signal( $ids[3], 'paid' );
		Queuety::put_artifact( $ids[4], 'invoice', 1 );
		$singly = array_map( Queuety::workflow_status( ... ), range( 41, 1 ) );

		$queries = $this->count_during( [ 'Com_select' ], fn () => $this->assertEquals( $singly, Queuety::list_workflows() ) );

		$this->assertSame( [ [ 'paid' ], [ 'invoice' ] ], [ $singly[37]->wait_details['matched'], $singly[36]->artifact_keys ] );
		$this->assertSame( [ "$ids[19]" ], $singly[0]->wait_details['remaining'] );
		$this->assertLessThan( 10, $queries );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use QueuetyTests\Flow\Handlers\Arithmetic;
use QueuetyTests\Support\TestCase;

/** Large runs give the right result, and store an amount that is in proportion to their size. */
final class ScaleTest extends TestCase {
	public function test_twenty_thousand_items_spread_over_three_workers(): void {
		$this->await_workers( $this->work( '--workers=3' ), 3 );

		$id = $this->workflow()->for_each( 'items', Arithmetic::class, 'each', reducer_class: Arithmetic::class )->dispatch( [ 'items' => range( 1, 20000 ) ] );
		$this->await_status( $id, 'completed', 120 );

		$state = $this->state_of( $id );
		$this->assertSame( 20000 * 20001, $state['sum'] );
		$this->assertTrue( range( 0, 19999 ) === array_column( $state['each']['results'], 'index' ) );
		$this->assertSame( 20001, $this->count_events( $id, 'completed' ) );
		$this->assertSame( 0, $this->db->value( 'SELECT COUNT(*) FROM {branches}' ) );
		$this->assertLessThan( 20000 * 1000, $this->stored_bytes() );
	}

	public function test_items_end_while_their_workflows_row_is_locked(): void {
		$id = $this->workflow()->for_each( 'items', Arithmetic::class )->dispatch( [ 'items' => range( 1, 200 ) ] );
		$this->db->run( 'BEGIN', "SELECT id FROM {workflows} WHERE id = $id FOR UPDATE" );

		$this->standalone( 'for ( $job = 0; $job < 20; $job++ ) { Queuety::worker()->run( once: true ); }' )->finish( 20 );
		$this->db->run( 'ROLLBACK' );

		$this->assertSame( 20, $this->count_jobs( 'completed' ) );
	}

	public function test_three_thousand_steps_store_their_definition_once(): void {
		$id = $this->workflow( ...array_fill( 0, 3000, Arithmetic::class ) )->dispatch( [ 'count' => 0 ] );

		$this->flush();

		$this->assert_completed_cleanly( $id, 3000 );
		$this->assertSame( [ 'count' => 3000 ], $this->state_of( $id ) );
		$this->assertLessThan( 3000 * 1000, $this->stored_bytes() );
	}

	public function test_a_long_loop_does_not_store_its_state_in_every_round(): void {
		$id = $this->workflow()->then( Arithmetic::class, 'top' )->repeat_until( 'top', 'count', 5000 )
			->dispatch( [ 'count' => 0, 'ballast' => str_repeat( 'x', 5000 ) ] );

		$this->flush();

		$this->assert_completed_cleanly( $id, 5000 );
		$this->assertLessThan( 5000 * 1000, $this->stored_bytes() );
	}

	public function test_five_thousand_workflows_are_started_in_bulk_and_waited_for(): void {
		$inserts = fn () => (int) $this->db->rows( "SHOW GLOBAL STATUS LIKE 'Com_insert'" )[0]['Value'];
		$items   = array_map( static fn ( int $count ) => compact( 'count' ), range( 1, 5000 ) );
		$before  = $inserts();

		$id = $this->workflow()->start_agents( 'items', $this->workflow( Arithmetic::class ) )->wait_for_agent_group()->dispatch( compact( 'items' ) );
		$this->assertLessThan( 200, $inserts() - $before );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertTrue( range( 2, 5001 ) === array_column( $this->state_of( $id )['agent_results'], 'count' ) );
		$this->assertLessThan( 5000 * 2000, $this->stored_bytes() );
	}

	/** The length of every value in every table. */
	private function stored_bytes(): int {
		$bytes = 0;
		foreach ( $this->db->tables() as $table ) {
			$columns = '`' . implode( '`, `', $this->db->column( "SHOW COLUMNS FROM $table" ) ) . '`';
			$bytes  += (int) $this->db->value( "SELECT SUM( LENGTH( CONCAT_WS( '', $columns ) ) ) FROM $table" );
		}
		return $bytes;
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use InvalidArgumentException;
use QueuetyTests\Flow\Handlers\Arithmetic;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class DispatchManyTest extends TestCase {
	public function test_each_payload_of_a_generator_gets_a_workflow_in_order(): void {
		$payloads = ( static function () {
			foreach ( range( 1, 2500 ) as $count ) {
				yield 'the same key' => compact( 'count' );
			}
		} )();

		$ids = $this->workflow( Arithmetic::class )->must_complete_within( hours: 1 )->dispatch_many( $payloads );
		$this->flush();

		$states = array_column( $this->db->rows( "SELECT id, state FROM {workflows} WHERE status = 'completed' AND deadline_at IS NOT NULL" ), 'state', 'id' );
		$this->assertSame( range( 2, 2501 ), array_map( static fn ( int $id ) => json_decode( $states[ $id ] )->count, $ids ) );
	}

	public function test_no_payload_gives_no_workflow(): void {
		$this->assertSame( [], $this->workflow( First::class )->dispatch_many( [] ) );
	}

	public function test_one_bad_payload_stores_none(): void {
		$workflow = $this->workflow( First::class )->max_state_bytes( 50 );
		$after    = static fn ( mixed $last ) => static fn () => $workflow->dispatch_many( [ ...array_fill( 0, 2100, [ 'a' => 1 ] ), $last ] );

		$this->assert_throws( InvalidArgumentException::class, 'payload 2100', $after( [ 'a' => NAN ] ) );
		$this->assert_throws( InvalidArgumentException::class, 'payload 2100', $after( 'text' ) );
		$this->assert_throws( RuntimeException::class, 'max_state_bytes', $after( [ 'a' => str_repeat( 'x', 50 ) ] ) );
		$this->assert_throws( InvalidArgumentException::class, 'idempotency', static fn () => $workflow->idempotency_key( 'k' )->dispatch_many( [ [] ] ) );
		$this->assertSame( [ 0, 0 ], [ $this->count_workflows(), $this->count_jobs( 'pending' ) ] );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Closure;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class UniqueTest extends JobsTestCase {
	public function test_four_processes_make_one_job_for_each_key(): void {
		$ids = $this->race( 4, 'return array_map( static fn ( $n ) => Queuety::dispatch( "h", [ "n" => $n ] )->unique()->id(), range( 1, 100 ) );' );

		$this->assertSame( 100, $this->stored_jobs() );
		$this->assertSame( array_fill( 0, 4, $this->db->column( 'SELECT id FROM {jobs} ORDER BY id' ) ), $ids );
	}

	public function test_a_job_stands_for_its_twins_until_it_ends(): void {
		$dispatch = static fn () => Queuety::dispatch( Task::class, [ 'gate' => 'main' ] )->unique()->id();
		$id       = $dispatch();
		$worker   = $this->standalone( 'Queuety::worker()->flush();' );
		Journal::await( 'run' );
		$this->assertSame( $id, $dispatch() );

		Gate::open();
		$worker->finish();
		$this->assertNotSame( $id, $dispatch() );
	}

	public static function ends(): array {
		return [
			'buried by hand' => [ Queuety::bury_job( ... ) ],
			'deleted'        => [ Queuety::delete_job( ... ) ],
			'out of tries'   => [ static fn () => Queuety::worker()->flush() ],
		];
	}

	/** @dataProvider ends */
	public function test_any_end_frees_the_key( Closure $end ): void {
		$dispatch = static fn () => Queuety::dispatch( 'nobody' )->max_attempts( 1 )->unique()->id();
		$end( $id = $dispatch() );
		$this->assertNotSame( $id, $dispatch() );
	}

	public function test_a_retried_job_stands_for_its_twins_again(): void {
		$dispatch = static fn () => Queuety::dispatch( 'nobody' )->max_attempts( 1 )->unique()->id();
		$id       = $dispatch();
		$this->flush();
		Queuety::retry( $id );

		$this->assertSame( $id, $dispatch() );
	}

	public function test_only_the_same_handler_and_payload_match(): void {
		foreach ( [ [ 'a', [ 'x' ] ], [ 'b', [ 'x' ] ], [ 'a', [ 'X' ] ], [ 'a', [ 'x' ] ] ] as [ $handler, $payload ] ) {
			Queuety::dispatch( $handler, $payload )->unique();
		}
		$this->assertSame( 3, $this->stored_jobs() );
	}

	public function test_the_order_of_keys_makes_no_difference_but_that_of_a_list_does(): void {
		$id = static fn ( array $payload ) => Queuety::dispatch( 'x', $payload )->unique()->id();

		$this->assertSame( $id( [ 'a' => 1, 'b' => [ 'c' => 2, 'd' => 3 ] ] ), $id( [ 'b' => [ 'd' => 3, 'c' => 2 ], 'a' => 1 ] ) );
		$this->assertNotSame( $id( [ 'ids' => [ 1, 2 ] ] ), $id( [ 'ids' => [ 2, 1 ] ] ) );
	}
}

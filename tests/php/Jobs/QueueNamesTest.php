<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use InvalidArgumentException;
use Queuety\Internal\Overview;
use Queuety\Internal\Runtime;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Task;

final class QueueNamesTest extends JobsTestCase {
	/**
	 * @testWith ["resume", "résumé", "RÉSUMÉ"]
	 *           ["🍵", "🍺", "🍺"]
	 *           ["οδοσ", "οδόσ", "ΟΔΌΣ"]
	 *           ["default", "__quéuety", "__QUÉUETY"]
	 */
	public function test_names_ignore_letter_case_and_nothing_else( string $one, string $other, string $capitals ): void {
		foreach ( [ $one, $other, $capitals ] as $n => $queue ) {
			Queuety::dispatch( Task::class, [ 'n' => $n ] )->on_queue( $queue )->id();
		}
		Queuety::pause( $one );

		$this->assertSame( [ true, false ], array_map( Queuety::is_paused( ... ), [ $one, $other ] ) );
		$this->assertSame( [ 1, 2, 3 ], array_map( static fn ( $queue ) => Queuety::stats( $queue )['pending'], [ $one, $other, null ] ) );
		$this->assertSame( [ 1, 2, 3 ], array_map( static fn ( $queue ) => count( Runtime::jobs( $queue, null, 9 ) ), [ $one, $other, null ] ) );
		$this->assertEquals( [ 1 => true, 2 => false ], array_column( Overview::queues( 100 ), 'paused', 'due' ) );
		$this->assertCount( 2, Overview::queues( null ) );

		Queuety::pause( $capitals );
		Queuety::resume( $other );
		$this->assertSame( 0, $this->flush( $one ) );
		$this->flush( $capitals );
		$this->assertSame( [ 1, 2 ], $this->runs() );
	}

	public function test_a_handler_is_found_only_under_its_own_spelling(): void {
		Queuety::batch( [ [ 'handler' => 'sync' ], [ 'handler' => 'Sync' ], [ 'handler' => 'sýnc' ] ] );
		$this->flush();

		$this->assertSame( [ 'sync' ], array_unique( array_column( Queuety::logger()->for_handler( 'sync' ), 'handler' ) ) );
	}

	public function test_a_worker_serves_a_thousand_queues_and_refuses_more(): void {
		$queues = array_map( static fn ( int $n ) => str_pad( "q$n", 64, '-' ), range( 0, 999 ) );
		foreach ( [ 999, 500, 0 ] as $n ) {
			Queuety::dispatch( Task::class, [ 'n' => $n ] )->on_queue( $queues[ $n ] )->id();
		}
		Queuety::pause( strtoupper( $queues[500] ) );

		// One statement with a subquery for each queue would need gigabytes. Only MariaDB can put a bound on that.
		if ( str_contains( $this->db->value( 'SELECT VERSION()' ), 'MariaDB' ) ) {
			$this->set_global( 'max_session_mem_used', 128 << 20 );
			Queuety::init( $this->connection() );
		}
		$this->flush( $queues );

		$this->assertSame( [ 0, 999 ], $this->runs() );
		$this->assert_throws( InvalidArgumentException::class, '1001, and the limit is 1000', fn () => $this->flush( [ ...$queues, 'more' ] ) );
		$this->assert_throws( InvalidArgumentException::class, 'too long', fn () => $this->flush( str_replace( '-', 'é', $queues ) ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\Meddles;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\LossyProxy;
use QueuetyTests\Support\Wait;

/** A worker commits a large backlog on two connections at once. */
final class BacklogTest extends JobsTestCase {
	public function test_it_keeps_the_order_and_gives_the_second_connection_back(): void {
		$this->workers( 1 );
		$idle = fn () => 2 === count( $this->connections() );
		Wait::until( $idle, 'this process and the worker to have a connection each' );

		$opened = $this->count_during(
			[ 'Connections' ],
			function (): void {
				$this->dispatch_backlog();
				$this->await_completed( 6000 );
			}
		);

		$this->assertGreaterThan( 0, $opened );
		$this->assert_ran_in_order();
		$logged = $this->db->rows( 'SELECT COUNT(*) entries, COUNT( DISTINCT job_id ) jobs FROM {logs} WHERE job_id' );
		$this->assertSame( [ [ 'entries' => 6000, 'jobs' => 6000 ] ], $logged );
		Wait::until( $idle, 'the second connection to close' );
	}

	public function test_it_leaves_an_accounts_last_connection_to_a_handler(): void {
		$this->create_user( 'frugal', 'WITH MAX_USER_CONNECTIONS 2' );
		$payloads       = array_fill( 0, 4000, [ 'code' => '' ] );
		$payloads[3000] = [ 'code' => 'Queuety::dispatch( "follow_up" )->on_queue( "unserved" )->id();' ];
		$this->workflow( Runs::class )->max_attempts( 1 )->dispatch_many( $payloads );

		$this->work_with( user: 'frugal' );

		$this->await_completed( 4000 );
		$this->assertSame( 1, $this->count_jobs( 'pending' ) );
	}

	public function test_a_proxy_that_keeps_a_second_connection_waiting_does_not_hold_it_up(): void {
		$this->dispatch_backlog();

		// It serves one client at a time.
		$this->work_with( host: CountingProxy::start() );

		$this->await_completed( 6000 );
		$this->assert_ran_in_order();
	}

	public static function losses(): iterable {
		foreach ( [ LossyProxy::LOSE_REPLY, LossyProxy::LOSE_REQUEST ] as $loss ) {
			foreach ( [ 900, 1150, 1400 ] as $n ) {
				yield "the $loss, at $n" => [ $loss, $n ];
			}
		}
	}

	/** @dataProvider losses */
	public function test_a_commit_lost_on_either_connection_repeats_and_drops_nothing( string $loss, int $n ): void {
		$payloads = array_map( static fn ( int $each ) => [ $each === $n ? 'landmark' : 'n' => $each ], range( 1, 1600 ) );
		$this->workflow( Counts::class, Counts::class, Counts::class )->max_attempts( 1 )->dispatch_many( $payloads );
		Queuety::init( $this->connection( host: LossyProxy::start( 'landmark', $loss ) ) );

		$this->assertSame( 4800, $this->flush() );

		$this->assertCount( 1, Journal::calls( 'cut' ) );
		$this->assertSame( 1600, $this->db->value( "SELECT COUNT(*) FROM {workflows} WHERE status = 'completed' AND JSON_EXTRACT( state, '$.count' ) = 3" ) );
		$this->assertSame( 4800, $this->db->value( "SELECT COUNT(*) FROM {logs} WHERE event = 'completed'" ) );
	}

	public function test_an_urgent_job_gets_ahead_of_workflows_in_full_flow(): void {
		$this->workflow( ...array_fill( 0, 20, Meddles::class ) )->dispatch_many( array_fill( 0, 600, [ 'last' => 20 ] ) );
		$calls           = 0;
		Meddles::$before = static function () use ( &$calls ): void {
			3000 === ++$calls && Queuety::dispatch( Task::class )->with_priority( Priority::Urgent )->id();
		};

		$this->flush();

		Meddles::$before = null;
		// Only those that had been claimed may go first.
		$this->assertLessThanOrEqual( 3000 + 600, array_search( 'run', Journal::names(), true ) );
	}

	public function test_a_delayed_job_hides_no_job_of_a_lower_priority(): void {
		foreach ( [ Priority::Urgent, Priority::High, Priority::Normal ] as $priority ) {
			Queuety::dispatch( Task::class, [ 'n' => 0 ] )->with_priority( $priority )->delay( 3600 );
		}
		Queuety::dispatch( Task::class, [ 'n' => 2 ] );
		Queuety::dispatch( Task::class, [ 'n' => 1 ] )->with_priority( Priority::Normal );

		$this->flush();

		$this->assertSame( [ 1, 2 ], $this->runs() );
	}

	/** Its handler is fast enough for large groups. */
	private function dispatch_backlog(): void {
		$this->workflow( Counts::class )->dispatch_many( array_map( static fn ( int $n ) => compact( 'n' ), range( 1, 6000 ) ) );
	}

	private function assert_ran_in_order(): void {
		$this->assertSame( range( 1, 6000 ), array_column( Journal::data( 'Counts' ), 'n' ) );
	}

	private function work_with( string ...$overrides ): void {
		$this->standalone( 'Queuety::init( new \Queuety\Connection( ...$with ) ); Queuety::worker()->run();', [ 'with' => $overrides + $this->credentials() ] );
	}
}

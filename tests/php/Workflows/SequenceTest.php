<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Enums\WorkflowStatus;
use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Typed;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class SequenceTest extends TestCase {
	public function test_each_step_sees_the_output_of_those_before_it(): void {
		$id = $this->workflow( First::class, Typed::class, Second::class )->dispatch( [ 'order' => 7 ] );

		$this->assertSame( 3, $this->flush() );

		$this->assertSame( [ 'First', 'Typed', 'Second' ], Journal::names() );
		$this->assertSame( [ [ 'order' => 7, 'first' => true, 'typed' => true ] ], Journal::data( 'Second' ) );
		$this->assertSame( [ 'order' => 7, 'first' => true, 'typed' => true, 'second' => true ], $this->state_of( $id ) );
		$this->assert_completed_cleanly( $id, 3 );
	}

	public function test_the_status_follows_the_progress(): void {
		$id = Queuety::workflow( 'import' )->then( First::class, 'fetch' )->then( Second::class, 'store' )->dispatch();
		$at = static function () use ( $id ): array {
			$status = Queuety::workflow_status( $id );
			return [ $status->workflow_id, $status->name, $status->status, $status->current_step, $status->total_steps, $status->current_step_name ];
		};

		$this->assertSame( [ $id, 'import', WorkflowStatus::Running, 0, 2, 'fetch' ], $at() );
		$this->run_one();
		$this->assertSame( [ $id, 'import', WorkflowStatus::Running, 1, 2, 'store' ], $at() );
		$this->run_one();
		$this->assertSame( [ $id, 'import', WorkflowStatus::Completed, 2, 2, null ], $at() );
		$this->assertSame(
			[ [ 'id' => $id, 'name' => 'import', 'status' => 'completed', 'deadline_at' => null, 'error_message' => null ] ],
			$this->db->rows( 'SELECT id, name, status, deadline_at, error_message FROM {workflows}' )
		);
	}

	public function test_the_definition_hash_depends_on_the_steps_alone(): void {
		$hash = fn ( string $step, int $n ) => Queuety::workflow_status( $this->workflow( $step )->dispatch( [ 'n' => $n ] ) )->definition_hash;

		$this->assertSame( $hash( First::class, 1 ), $hash( First::class, 2 ) );
		$this->assertNotSame( $hash( First::class, 1 ), $hash( Second::class, 1 ) );
	}

	public function test_the_status_of_an_unknown_id_is_null(): void {
		$this->assertNull( Queuety::workflow_status( 404 ) );
	}

	/**
	 * @testWith ["retry_workflow"]
	 *           ["pause_workflow"]
	 *           ["resume_workflow"]
	 *           ["cancel_workflow"]
	 */
	public function test_acting_on_an_unknown_id_throws( string $method ): void {
		$this->assert_throws( RuntimeException::class, '404', static fn () => Queuety::$method( 404 ) );
	}

	public function test_once_runs_one_job(): void {
		$this->dispatch_many( 3, $this->workflow( First::class ) );

		Queuety::run_worker( once: true );

		$this->assertSame( [ [ 'n' => 1 ] ], Journal::data( 'First' ) );
		$this->assertSame( 2, $this->count_jobs( 'pending' ) );
	}

	public function test_a_handler_can_dispatch_a_workflow(): void {
		$this->workflow( Runs::class )->dispatch( [ 'code' => 'Queuety::workflow( "inner" )->then( Handlers\First::class )->dispatch();' ] );

		$this->assertSame( 2, $this->flush() );
		$this->assertSame( 2, $this->count_workflows( 'completed' ) );
	}

	public function test_a_backlog_of_fast_steps_commits_each_result_once(): void {
		$ids = $this->dispatch_many( 300, $this->workflow( Counts::class, Counts::class, Counts::class ) );

		$this->assertSame( 900, $this->flush() );

		$this->assertCount( 900, Journal::calls() );
		$expected = array_map( static fn ( int $n ) => [ 'n' => $n, 'count' => 3 ], range( 1, 300 ) );
		$this->assertSame( $expected, array_map( $this->state_of( ... ), $ids ) );
	}

	public function test_a_handler_sees_the_earlier_results_of_its_own_process(): void {
		$code = 'return [ "seen" => Queuety::workflow_status( $state["previous"] )?->status->value ];';
		$ids  = [ 404 ];
		while ( count( $ids ) <= 60 ) {
			$ids[] = $this->workflow( Runs::class )->dispatch( [ 'code' => $code, 'previous' => end( $ids ) ] );
		}

		$this->flush();

		$this->assertSame( array_fill( 0, 59, 'completed' ), array_map( fn ( int $id ) => $this->state_of( $id )['seen'], array_slice( $ids, 2 ) ) );
	}

	public function test_a_step_starts_only_after_the_one_before_it_is_committed(): void {
		$code = '$db = $GLOBALS["observer"] ??= new Support\Database( ...$state["db"] );
			return [ "seen" => [ ...$state["seen"], $db->value( "SELECT current_step FROM {workflows} WHERE name = ?", $state["name"] ) ] ];';
		$ids  = [];
		foreach ( range( 1, 50 ) as $n ) {
			$ids[] = Queuety::workflow( "w$n" )->then( Runs::class )->then( Runs::class )->then( Runs::class )
				->dispatch( [ 'code' => $code, 'db' => [ $this->db->name, $this->db->prefix ], 'name' => "w$n", 'seen' => [] ] );
		}

		$this->standalone( 'Queuety::worker()->flush();' )->finish();

		$this->assertSame( array_fill( 0, 50, [ 0, 1, 2 ] ), array_map( fn ( int $id ) => $this->state_of( $id )['seen'], $ids ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;
use RuntimeException;

/** Every step that succeeded is compensated, or shown as owed. */
final class OwedCompensationTest extends TestCase {
	public function test_a_compensation_that_throws_is_retried_while_the_others_go_on(): void {
		$id = $this->paid( Throws::class )->dispatch();
		$this->flush();

		$this->assertFalse( Queuety::cancel_workflow( $id ) );

		$this->assertSame( [ 'First', 'First', 'Throws', 'Second' ], Journal::names() );
		$this->assert_owes( [ Throws::class ], [], $id );
		$this->assertGreaterThan( 50, $this->due_in( $id ) );
		Gate::open( 'fixed' );
		$this->db->run( 'UPDATE {jobs} SET available_at = UTC_TIMESTAMP()' );
		$this->flush();
		$this->assertSame( [ 'First', 'First', 'Throws', 'Second', 'Throws' ], Journal::names() );
		$this->assert_owes( [], [], $id );
	}

	public function test_after_its_last_attempt_it_stays_visible_and_can_be_retried(): void {
		$record = 'fn ( $id, $data ) => QueuetyTests\Support\Journal::record( "failed", [ $id, $data["handler"] ] )';
		$this->site->load( Scratch::file( "<?php add_action( 'queuety_workflow_compensation_failed', $record, 10, 2 );" ) );
		$id = $this->paid( RetriesAtOnce::class )->max_attempts( 2 )->dispatch();
		$this->flush();

		$cancel = $this->site->start( 'queuety', 'workflow', 'cancel', $id );
		$cancel->finish();
		$this->site->wp( 'queuety', 'flush' );

		$this->assertStringContainsString( 'still owed', $cancel->stderr() );
		$this->assertCount( 2, Journal::calls( 'RetriesAtOnce' ) );
		$this->assertSame( [ [ $id, RetriesAtOnce::class ] ], Journal::data( 'failed' ) );
		$this->assert_owes( [ RetriesAtOnce::class ], [ RetriesAtOnce::class ], $id );
		$this->assertSame( [ 0, [] ], [ Queuety::retry_buried(), Queuety::buried() ] );

		Gate::open( 'fixed' );
		$this->site->wp( 'queuety', 'workflow', 'retry-compensations', $id );
		$this->flush();

		$this->assertSame( [ 3, 1 ], [ count( Journal::calls( 'RetriesAtOnce' ) ), count( Journal::calls( 'Second' ) ) ] );
		$this->assert_owes( [], [], $id );
		$this->assert_throws( RuntimeException::class, 'no compensation', static fn () => Queuety::retry_compensations( $id ) );
	}

	public function test_a_failed_compensation_can_be_dismissed(): void {
		$id = $this->paid( Throws::class )->max_attempts( 1 )->dispatch();
		$this->flush();
		Queuety::cancel_workflow( $id );

		$this->site->wp( 'queuety', 'workflow', 'dismiss-compensations', $id );

		$this->assert_owes( [], [], $id );
	}

	public function test_the_branches_that_succeeded_are_undone(): void {
		$flow = $this->workflow()->parallel( [ First::class, Throws::class ] )->compensate_with( Third::class );
		$flow->max_attempts( 1 )->compensate_on_failure()->dispatch();

		$this->flush();

		$this->assertSame( [ [ 'first' => true ] ], Journal::data( 'Third' ) );
	}

	public function test_the_items_that_succeeded_are_undone_and_none_if_none_did(): void {
		$item = get_class(
			new class() {
				public function handle_item( array $state, int $item ): array {
					return [ 'charge' => $item ];
				}
			}
		);
		class_exists( 'ChargeOne' ) || class_alias( $item, 'ChargeOne' );
		$flow = $this->workflow()->for_each( 'items', 'ChargeOne', 'charges' )->compensate_with( Third::class );
		$this->assertTrue( Queuety::cancel_workflow( $flow->dispatch( [ 'items' => [ 1 ] ] ) ) );
		$id = $flow->dispatch( [ 'items' => [ 7, 8, 9 ] ] );
		$this->run_one();

		$this->assertTrue( Queuety::cancel_workflow( $id ) );

		$this->assertCount( 1, Journal::calls( 'Third' ) );
		$this->assertSame( [ [ 'charge' => 7 ] ], array_column( Journal::data( 'Third' )[0]['charges']['results'], 'output' ) );
	}

	public function test_a_step_whose_output_can_not_be_stored_is_undone(): void {
		$this->workflow( Runs::class )->compensate_with( Third::class )->compensate_on_failure()->dispatch( [ 'code' => 'return [ NAN ];' ] );

		$this->flush();

		$this->assertSame( [ 'Runs', 'Third' ], Journal::names() );
	}

	public function test_a_missing_class_starts_no_compensation_not_even_in_a_parent(): void {
		$class = 'Renamed' . bin2hex( random_bytes( 4 ) );
		$child = $this->workflow( First::class )->compensate_with( Third::class )->then( $class )->max_attempts( 1 )->compensate_on_failure();
		$id    = $this->workflow( First::class )->compensate_with( Third::class )->run_workflow( 'child', $child )->compensate_on_failure()->dispatch();
		$this->flush();
		$this->assert_status( 'failed', $id );

		class_alias( Second::class, $class );
		Queuety::retry_workflow( $id );
		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ 'First', 'First', 'Second' ], Journal::names() );
	}

	private function paid( string $refund ) {
		return $this->workflow( First::class )->compensate_with( Second::class )->then( First::class )->compensate_with( $refund )->wait_for_signal( 'never' );
	}

	private function assert_owes( array $owed, array $failed, int $id ): void {
		$flow = Queuety::workflow_status( $id );
		$this->assertSame( [ $owed, $failed ], [ $flow->owed_compensations, $flow->failed_compensations ] );
	}
}

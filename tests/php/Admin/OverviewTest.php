<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use Queuety\Internal\Overview;
use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\TestCase;

/** The bounds that keep the page fast. */
final class OverviewTest extends TestCase {
	/** Each gap in the ids uses up one round of a search. */
	private function dispatch_after_gap( string $handler ): int {
		$this->db->run( 'ALTER TABLE {jobs} AUTO_INCREMENT = ' . $this->db->value( 'SELECT MAX(id) + 10000000 FROM {jobs}' ) );
		return Queuety::dispatch( $handler )->id();
	}

	public function test_a_search_goes_on_where_its_reach_ended(): void {
		$old = Queuety::dispatch( First::class )->id();
		array_map( $this->dispatch_after_gap( ... ), [ Second::class, Second::class ] );

		$first  = Overview::jobs( [ 'search' => 'First' ], 25 );
		$second = Overview::jobs( [ 'search' => 'First', 'before' => $first['older'] ], 25 );

		$this->assertSame( [], $first['rows'] );
		$this->assertSame( [ [ $old ], null ], [ array_column( $second['rows'], 'id' ), $second['older'] ] );
		$this->assertCount( 3, Overview::jobs( [ 'status' => 'pending' ], 25 )['rows'], 'An index finds a rare status at any distance.' );
	}

	public function test_a_common_status_is_paged_through_without_a_gap_or_a_repeat(): void {
		Queuety::batch( array_fill( 0, 20000, [ 'handler' => First::class ] ) );
		$this->db->run( "UPDATE {jobs} SET status = 'completed' WHERE id > 11000 AND id % 50 > 0" );
		$pending = $this->db->column( "SELECT id FROM {jobs} WHERE status = 'pending' ORDER BY id DESC" );

		for ( $page = [ 'older' => PHP_INT_MAX ], $found = []; null !== $page['older']; ) {
			$page = Overview::jobs( [ 'status' => 'pending', 'before' => $page['older'] ], 1000 );
			array_push( $found, ...array_column( $page['rows'], 'id' ) );
		}

		$this->assertSame( $pending, $found );
	}

	public function test_a_page_gives_up_on_a_distant_common_status_and_a_command_does_not(): void {
		Queuety::dispatch( First::class )->id();
		$columns = '`' . implode( '`, `', array_diff( $this->db->column( 'SHOW COLUMNS FROM {jobs}' ), [ 'id' ] ) ) . '`';
		$this->db->run( ...array_fill( 0, 17, "INSERT INTO {jobs} ($columns) SELECT $columns FROM {jobs}" ) );
		$newest = $this->db->column( 'SELECT id FROM {jobs} ORDER BY id DESC LIMIT 2' );
		$find   = static fn ( ?int $before = null ): array => Overview::jobs( [ 'status' => 'pending', 'before' => $before ], 2 );
		$bury   = fn () => Queuety::bury_job( $this->dispatch_after_gap( Second::class ) );
		array_map( $bury, [ 1, 2 ] );
		$this->assertSame( $newest, array_column( $find()['rows'], 'id' ) );

		$bury();

		$this->assertSame( [], $find()['rows'] );
		$this->assertSame( $newest, array_column( $find( $find()['older'] )['rows'], 'id' ) );
		$this->assertEquals( $newest, array_map( current( ... ), $this->site->json( 'queuety', 'list', '--status=pending', '--limit=2' ) ) );
	}

	public function test_counting_stops_one_above_its_bound(): void {
		Queuety::batch( array_fill( 0, 9, [ 'handler' => First::class ] ) );

		$this->assertSame( [ 6, 9 ], [ Overview::job_counts( 5 )['pending'], Overview::job_counts( null )['pending'] ] );
		$this->assertSame( [ 6, 9 ], [ Overview::queues( 5 )[0]['due'], Overview::queues( null )[0]['due'] ] );
	}

	public function test_a_busy_period_is_estimated_even_where_ids_skip_and_a_quiet_one_is_exact(): void {
		$digits = '(SELECT 0 n UNION ' . implode( ' UNION ', array_map( static fn ( int $n ) => "SELECT $n", range( 1, 9 ) ) ) . ')';
		$insert = static fn ( int $days, string $source ) => "INSERT IGNORE INTO {logs} (event, kind, handler, created_at)
			SELECT IF(a.n = 3, 'failed', 'completed'), 'job', 'h', UTC_TIMESTAMP() - INTERVAL $days DAY FROM $source";
		$this->db->run( 'SET auto_increment_increment = 7', $insert( 3, "$digits a" ), $insert( 1, "$digits a, $digits b, $digits c, $digits d" ) );

		[ $quiet, $busy ] = array_values( array_filter( Overview::activity( 86400, 6 ), static fn ( array $period ) => $period['completed'] > 0 ) );

		$this->assertSame( [ 9, 1, false ], [ $quiet['completed'], $quiet['failed'], $quiet['estimated'] ] );
		$this->assertTrue( $busy['estimated'] );
		$this->assertEqualsWithDelta( 10000, $busy['completed'] + $busy['failed'], 100 );
	}

	public function test_the_items_of_a_step_are_one_line_of_its_timeline(): void {
		$id = Queuety::workflow( 'a' )->for_each( 'items', Item::class )->dispatch( [ 'items' => range( 1, 40 ) ] );
		$this->flush();

		$items = array_filter( Overview::workflow( $id )['timeline'], static fn ( array $stretch ) => 'item' === $stretch['kind'] );

		$this->assertSame( [ 40 ], array_column( $items, 'count' ) );
	}

	public function test_a_replayed_workflow_shows_the_history_that_it_was_given(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'go' )->dispatch();
		$this->flush();

		$timeline = Overview::workflow( Queuety::replay_workflow( Queuety::export_workflow( $id ) ) )['timeline'];

		$this->assertSame( 'completed', array_column( $timeline, 'event', 'handler' )[ First::class ] );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use DateTimeZone;
use InvalidArgumentException;
use Queuety\Enums\ExpressionType;
use Queuety\Enums\OverlapPolicy;
use Queuety\PendingSchedule;
use Queuety\Queuety;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Jobs\Handlers\Configured;
use QueuetyTests\Jobs\Handlers\FragileJob;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Support\Call;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class ScheduleTest extends JobsTestCase {
	public function test_a_schedule_is_listed_fired_and_removed(): void {
		$id = Queuety::schedule( Task::class, [ 'n' => 1.0 ] )->every( '2 hours' )->on_queue( 'q' )->overlap( OverlapPolicy::Skip )->id();

		[ $it ] = Queuety::scheduler()->list();
		$this->assertSame(
			[ $id, Task::class, [ 'n' => 1.0 ], 'q', '2 hours', ExpressionType::Interval, null, true, OverlapPolicy::Skip ],
			[ $it->id, $it->handler, $it->payload, $it->queue, $it->expression, $it->expression_type, $it->last_run, $it->enabled, $it->overlap_policy ]
		);
		$this->assertEqualsWithDelta( time() + 7200, $it->next_run->getTimestamp(), 2 );
		$this->assertSame( 0, Queuety::scheduler()->tick() );

		$this->make_due();
		$this->assertSame( [ 1, 1, [ 1.0 ] ], [ Queuety::scheduler()->tick(), $this->flush( 'q' ), $this->runs() ] );
		$this->assertEqualsWithDelta( time(), Queuety::scheduler()->list()[0]->last_run->getTimestamp(), 2 );
		$this->assertSame( [ true, false ], [ Queuety::scheduler()->remove( Task::class ), Queuety::scheduler()->remove( Task::class ) ] );
	}

	public function test_the_zone_may_be_an_offset_as_wordpress_gives_it(): void {
		Queuety::schedule( 'h' )->cron( '0 9 * * *' )->timezone( '-03:30' );

		[ $it ] = Queuety::scheduler()->list();
		$this->assertSame( [ '-03:30', '12:30' ], [ $it->timezone, $it->next_run->format( 'H:i' ) ] );
	}

	public function test_its_queue_is_default_whatever_the_handler_asks_for(): void {
		Configured::set( [ 'queue' => 'mail' ] );
		Queuety::schedule( Configured::class )->every( '1 hour' );

		$this->assertSame( 'mail', Queuety::find_job( Queuety::dispatch( Configured::class )->id() )->queue );
		$this->assertSame( 'default', Queuety::scheduler()->list()[0]->queue );
	}

	public function test_concurrent_requests_leave_one_schedule(): void {
		$ids = $this->race( 4, 'return array_map( static fn ( $n ) => Queuety::schedule( "h$n" )->every( "1 hour" )->id(), range( 1, 40 ) );' );
		$this->assertSame( array_fill( 0, 4, $this->db->column( 'SELECT id FROM {schedules} ORDER BY id' ) ), $ids );
	}

	public function test_registering_again_writes_nothing_and_only_new_timing_moves_the_next_run(): void {
		$register = fn ( array $payload, string $every ) => $this->schedule_in_a_new_request( $payload )->every( $every )->id();
		$id       = $register( [ 'a' => 1.0 ], '1 hour' );
		$this->db->run( 'UPDATE {schedules} SET next_run = next_run - INTERVAL 10 MINUTE' );
		$next = $this->next_run();

		$writes = $this->count_during( [ 'Com_insert', 'Com_update', 'Com_replace', 'Com_delete' ], static fn () => $register( [ 'a' => 1.0 ], '1 hour' ) );
		$this->assertSame( [ 0, $next ], [ $writes, $this->next_run() ] );
		$this->assertSame( [ $id, $next, [ 'a' => 2 ] ], [ $register( [ 'a' => 2 ], '1 hour' ), $this->next_run(), Queuety::scheduler()->list()[0]->payload ] );
		$register( [ 'a' => 2 ], '1 day' );
		$this->assertEqualsWithDelta( time() + 86400, $this->next_run(), 2 );
	}

	public function test_three_workers_fire_each_slot_once_within_a_second(): void {
		$this->workers( 3 );
		Queuety::schedule( Task::class )->every( '1 second' );
		$first = (float) $this->db->value( "SELECT TIMESTAMPDIFF( MICROSECOND, '1970-01-01', next_run ) FROM {schedules}" ) / 1e6;

		Journal::await( 'run', 3 );
		$slots = array_map( static fn ( Call $run ) => (int) floor( $run->at - $first ), Journal::calls( 'run' ) );
		$this->assertSame( [ 0, 1, 2 ], array_slice( $slots, 0, 3 ) );
	}

	public function test_after_downtime_it_fires_once_and_keeps_its_cadence(): void {
		Queuety::schedule( 'a' )->every( '1 hour' );
		Queuety::schedule( 'b' )->cron( '* * * * *' );
		$next = $this->next_run();
		$this->db->run( 'UPDATE {schedules} SET next_run = next_run - INTERVAL 3 DAY' );

		$this->assertSame( 2, array_sum( $this->race( 4, 'return Queuety::scheduler()->tick();' ) ) );
		$this->assertSame( [ 2, $next ], [ $this->stored_jobs(), $this->next_run() ] );
	}

	/**
	 * @testWith ["allow", 2, 2]
	 *           ["skip", 1, 1]
	 *           ["buffer", 1, 2]
	 */
	public function test_overlap_policies( string $policy, int $while_busy, int $afterwards ): void {
		Queuety::schedule( Task::class )->every( '1 hour' )->overlap( OverlapPolicy::from( $policy ) );
		foreach ( [ 1, 2 ] as $_ ) {
			$this->make_due();
			Queuety::scheduler()->tick();
		}
		$this->assertSame( $while_busy, $this->stored_jobs() );

		$this->flush();
		Wait::until( fn () => Queuety::scheduler()->tick() >= 0 && $this->next_run() > time() + 60, 'the next slot' );
		$this->assertSame( $afterwards, $this->stored_jobs() );
	}

	/**
	 * @testWith [null, "UTC"]
	 *           ["Europe/Helsinki", "Europe/Helsinki"]
	 *           ["Asia/Kathmandu", "Asia/Kathmandu"]
	 */
	public function test_cron_follows_its_zones_wall_clock_and_never_the_sites( ?string $zone, string $clock ): void {
		$this->standalone(
			'date_default_timezone_set( "Asia/Tokyo" ); $it = Queuety::schedule( "h" )->cron( "30 9 * * 1" ); $zone && $it->timezone( $zone ); $it->id();',
			compact( 'zone' )
		)->finish();

		$next = Queuety::scheduler()->list()[0]->next_run;
		$this->assertSame( 'Mon 09:30:00', $next->setTimezone( new DateTimeZone( $clock ) )->format( 'D H:i:s' ) );
		$this->assertEqualsWithDelta( time() + 3.5 * 86400, $next->getTimestamp(), 3.5 * 86400 + 3600 );
	}

	/** Helsinki skips 03:00 to 04:00 on the last Sunday of March, and repeats it on that of October. */
	public function test_a_skipped_or_repeated_hour_has_its_run_on_that_day(): void {
		$zone = new DateTimeZone( 'Europe/Helsinki' );
		foreach ( [ 3 => '04:00 +03:00', 10 => '03:30 +03:00' ] as $month => $expected ) {
			$this->schedule_in_a_new_request()->cron( "30 3 25-31 $month +0" )->timezone( 'Europe/Helsinki' );
			$this->assertSame( "$month Sun $expected", Queuety::scheduler()->list()[0]->next_run->setTimezone( $zone )->format( 'n D H:i P' ) );
		}
	}

	public function test_a_buffered_run_does_not_shift_the_cadence(): void {
		Queuety::schedule( Task::class )->every( '1 hour' )->overlap( OverlapPolicy::Buffer );
		Queuety::dispatch( Task::class );
		$this->db->run( 'UPDATE {schedules} SET next_run = next_run - INTERVAL 70 MINUTE' );
		$slot = $this->next_run();
		$this->assertSame( 0, Queuety::scheduler()->tick() );

		$this->flush();
		Wait::until( fn () => Queuety::scheduler()->tick() || 2 === $this->stored_jobs(), 'the buffered run' );
		$this->assertSame( $slot + 3600, $this->next_run() );
	}

	public function test_a_job_class_can_be_scheduled(): void {
		Queuety::schedule( FragileJob::class, [ 'task' => [ 'throw' => 'No.' ] ] )->every( '1 hour' );
		$this->make_due();

		$this->flush();
		$this->assertSame( [ 'run', 'run', 'failed' ], Journal::names() );
	}

	public function test_a_handler_has_one_schedule_for_each_name(): void {
		foreach ( [ 1, 2, 3 ] as $n ) {
			$schedule = Queuety::schedule( Task::class, [ 'n' => $n ] )->every( '1 hour' );
			( $n > 1 ? $schedule->named( "shop-$n" ) : $schedule )->id();
		}
		$names = static fn () => array_column( Queuety::scheduler()->list(), 'name' );
		$this->assertSame( [ null, 'shop-2', 'shop-3' ], $names() );
		$this->make_due();
		$this->flush();
		$this->assertSame( [ 1, 2, 3 ], $this->runs() );

		$remove = static fn ( ?string $name ) => Queuety::scheduler()->remove( Task::class, $name );
		$this->assertSame( [ false, true, true, [ 'shop-3' ] ], [ $remove( 'shop-9' ), $remove( 'shop-2' ), $remove( null ), $names() ] );
		foreach ( [ ' ', str_repeat( 'é', 192 ) ] as $name ) {
			$this->assert_throws( InvalidArgumentException::class, 'name', static fn () => Queuety::schedule( 'h' )->every( '1 hour' )->named( $name ) );
		}
		$this->assertSame( [ 'shop-3' ], $names() );
	}

	public function test_one_request_may_not_register_a_schedule_with_two_sets_of_terms(): void {
		$hourly = static fn ( int $shop ) => Queuety::schedule( 'h', [ 'shop' => $shop ] )->every( '1 hour' );
		$this->assertSame( $hourly( 1 )->id(), $hourly( 1 )->id() );
		$hourly( 1 )->named( 'a' );

		foreach ( [ $hourly( 2 ), $hourly( 1 )->every( '1 day' ), $hourly( 1 )->on_queue( 'q' ), $hourly( 2 )->named( 'a' ) ] as $other ) {
			$this->assert_throws( RuntimeException::class, '->named\(\)', $other->id( ... ) );
		}
		$this->assertSame( [ [ 'shop' => 1 ], [ 'shop' => 1 ] ], array_column( Queuety::scheduler()->list(), 'payload' ) );

		Queuety::scheduler()->remove( 'h' );
		$hourly( 2 );
		$this->assertSame( [ [ 'shop' => 1 ], [ 'shop' => 2 ] ], array_column( Queuety::scheduler()->list(), 'payload' ) );
	}

	public function test_each_job_of_a_worker_counts_as_a_request(): void {
		$every = static fn ( int $hours ) => "Queuety::schedule( 'h' )->every( '$hours hours' );";
		$run   = fn ( string $code ) => $this->workflow( Runs::class )->max_attempts( 1 )->dispatch( [ 'code' => $code ] );
		$ids   = [ $run( $every( 1 ) ), $run( $every( 2 ) ), $run( $every( 3 ) . $every( 4 ) ) ];

		$this->flush();

		array_map( $this->assert_status( ... ), [ 'completed', 'completed', 'failed' ], $ids );
		$this->assertSame( '3 hours', Queuety::scheduler()->list()[0]->expression );
	}

	/**
	 * @testWith ["skip"]
	 *           ["buffer"]
	 */
	public function test_a_schedule_does_not_wait_for_the_jobs_of_its_handlers_other_schedules( string $policy ): void {
		foreach ( [ 'busy' => 'a', 'free' => 'A', 'twin' => 'A' ] as $name => $n ) {
			Queuety::schedule( Task::class, [ 'n' => $n ] )->named( $name )->every( '1 hour' )->overlap( OverlapPolicy::from( $policy ) );
		}
		Queuety::dispatch( Task::class, [ 'n' => 'a' ] );
		$this->make_due();

		Queuety::scheduler()->tick();

		$this->assertSame( [ '{"n":"a"}', '{"n":"A"}' ], $this->db->column( 'SELECT payload FROM {jobs} ORDER BY id' ) );
	}

	public function test_either_day_field_matches_but_a_schedule_from_before_keeps_needing_both(): void {
		$register = fn ( string $cron, array $payload = [] ) => $this->schedule_in_a_new_request( $payload )->cron( $cron )->id();
		$next_day = function (): string {
			$this->make_due();
			Queuety::scheduler()->tick();
			return gmdate( 'j D', $this->next_run() );
		};
		// A day of the month that is too far off to come first.
		$day = (int) gmdate( 'j', time() + 14 * 86400 );
		$register( "0 9 $day * 1" );
		$this->assertLessThanOrEqual( time() + 7 * 86400, $this->next_run() );

		$this->db->run( "UPDATE {schedules} SET terms = REPLACE( terms, ',\"either_day\":true', '' )" );
		$this->assertSame( 0, $this->count_during( [ 'Com_insert', 'Com_update' ], static fn () => $register( "0 9 $day * 1" ) ) );
		$this->assertSame( "$day Mon", $next_day() );
		$register( "0 9 $day * 1", [ 'new' => 'payload' ] );
		$this->assertSame( "$day Mon", $next_day() );

		$register( "0 8 $day * 1" );
		$this->assertLessThanOrEqual( time() + 7 * 86400, $this->next_run() );
	}

	public function test_a_zone_follows_the_systems_rules_and_the_bundled_ones_where_it_has_none(): void {
		// The smallest zone file: no transitions, and one offset.
		$header = 'TZif' . str_repeat( "\0", 16 ) . pack( 'N6', 0, 0, 0, 0, 1, 4 );
		mkdir( Scratch::path( 'zones/America' ), recursive: true );
		file_put_contents( Scratch::path( 'zones/America/Vancouver' ), $header . pack( 'NCC', 3 * 3600 + 17 * 60, 0, 0 ) . "XYZ\0" );

		$this->site->using( env: [ 'TZDIR' => Scratch::path( 'zones' ) ] )->evaluate(
			'foreach ( [ "america/vancouver", "asia/tokyo" ] as $zone ) { Queuety::schedule( $zone )->cron( "0 9 * * *" )->timezone( $zone ); }'
		);

		$seen = array_map( static fn ( $it ) => "$it->timezone {$it->next_run->format( 'H:i' )}", Queuety::scheduler()->list() );
		$this->assertSame( [ 'America/Vancouver 05:43', 'Asia/Tokyo 00:00' ], $seen );
	}

	public function test_a_monthly_schedule_returns_to_its_day_after_a_short_month(): void {
		// Nearly a century, so that one firing gets from the past to a month that the test can name.
		Queuety::schedule( 'h' )->every( '1199 months' );
		$fire = function ( string $slot ): array {
			$this->db->run( "UPDATE {schedules} SET next_run = '$slot 10:00:00'" );
			Queuety::scheduler()->tick();
			return [ gmdate( 'Y-m-d', $this->next_run() ), $this->db->value( 'SELECT day_of_month FROM {schedules}' ) ];
		};
		$this->db->run( 'UPDATE {schedules} SET day_of_month = NULL' );

		$this->assertSame( [ '2101-02-28', 31 ], $fire( '2001-03-31' ) );
		$this->assertSame( [ '2101-01-31', null ], $fire( '2001-02-28' ) );
	}

	private function schedule_in_a_new_request( array $payload = [] ): PendingSchedule {
		Queuety::reset();
		Queuety::init( $this->connection() );
		return Queuety::schedule( 'h', $payload );
	}

	private function make_due(): void {
		$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP() - INTERVAL 1 SECOND' );
	}

	private function next_run(): int {
		return Queuety::scheduler()->list()[0]->next_run->getTimestamp();
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Closure;
use InvalidArgumentException;
use Queuety\Enums\JobStatus;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Bystander;
use QueuetyTests\Jobs\Handlers\Task;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Jobs\Handlers\TypedJob;
use QueuetyTests\Support\Journal;
use RuntimeException;
use stdClass;

final class BadInputTest extends JobsTestCase {
	public static function dispatches(): array {
		$job = static fn () => Queuety::dispatch( Task::class );
		$ok  = [ 'handler' => Task::class ];
		return [
			'empty handler'     => [ 'empty', static fn () => Queuety::dispatch( '' ) ],
			'long queue'        => [ 'queue', static fn () => $job()->on_queue( str_repeat( 'q', 100 ) ) ],
			'no attempts'       => [ 'attempts', static fn () => $job()->max_attempts( 0 ) ],
			'endless delay'     => [ 'delay', static fn () => $job()->delay( PHP_INT_MAX ) ],
			'rate of zero'      => [ 'rate', static fn () => $job()->rate_limit( 0, 60 ) ],
			'window of zero'    => [ 'window', static fn () => $job()->rate_limit( 1, 0 ) ],
			'limit of zero'     => [ 'limit', static fn () => $job()->concurrency_group( 'g', 0 ) ],
			'negative cost'     => [ 'cost', static fn () => $job()->cost_units( -1 ) ],
			'binary payload'    => [ 'payload', static fn () => Queuety::dispatch( Task::class, [ "\xff" ] ) ],
			'infinite payload'  => [ 'payload', static fn () => Queuety::dispatch( Task::class, [ INF ] ) ],
			'object argument'   => [ 'value', static fn () => TypedJob::dispatch( 1, new stdClass() ) ],
			'nested closure'    => [ 'value', static fn () => TypedJob::dispatch( 1, [ [ $job ] ] ) ],
			'resource argument' => [ 'value', static fn () => TypedJob::dispatch( 1, STDIN ) ],
			'anonymous class'   => [ 'anonymous', static fn () => Queuety::dispatch( new class() extends TaskJob {} ) ],
			'bad bulk item'     => [ 'Job 1.*handler', static fn () => Queuety::batch( [ $ok, [ 'payload' => [] ] ] ) ],
			'misspelt item key' => [ 'paylod', static fn () => Queuety::batch( [ $ok, $ok + [ 'paylod' => [] ] ] ) ],
			'bad batch item'    => [ 'priority', static fn () => Queuety::create_batch( [ $ok, $ok + [ 'priority' => 9 ] ] )->dispatch() ],
			'bad chain link'    => [ 'Job 1', static fn () => Queuety::chain( [ $ok, 5 ] )->dispatch() ],
			'binary key'        => [ 'payload', static fn () => Queuety::dispatch( Task::class, [ "\xff" => 1 ] ) ],
			'binary batch key'  => [ 'has the key', static fn () => Queuety::create_batch( [ [ 'handler' => 'x', "\xff" => 1 ] ] ) ],
			'binary chain key'  => [ 'has the key', static fn () => Queuety::chain( [ [ 'handler' => 'x', "\xff" => 1 ] ] ) ],
			'binary state key'  => [ 'UTF-8', static fn () => Queuety::workflow( 'w' )->delay( 1 )->dispatch( [ "\xff" => 1 ] ) ],
			'short cron'        => [ 'cron', static fn () => Queuety::schedule( 'h' )->cron( '* * * *' ) ],
			'cron out of range' => [ 'cron', static fn () => Queuety::schedule( 'h' )->cron( '61 * * * *' ) ],
			'cron never due'    => [ 'never', static fn () => Queuety::schedule( 'h' )->cron( '0 0 30 2 *' )->id() ],
			'nonsense interval' => [ 'interval', static fn () => Queuety::schedule( 'h' )->every( 'banana' ) ],
			'bare number'       => [ 'interval', static fn () => Queuety::schedule( 'h' )->every( '60' ) ],
			'zero interval'     => [ 'interval', static fn () => Queuety::schedule( 'h' )->every( '0 seconds' ) ],
			'negative interval' => [ 'interval', static fn () => Queuety::schedule( 'h' )->every( '-1 hour' ) ],
			'unknown zone'      => [ 'time zone', static fn () => Queuety::schedule( 'h' )->cron( '* * * * *' )->timezone( 'Mars/Olympus' ) ],
		];
	}

	/** @dataProvider dispatches */
	public function test_it_is_refused_and_nothing_is_stored( string $cause, Closure $dispatch ): void {
		$this->assert_throws( InvalidArgumentException::class, $cause, $dispatch );
		$this->assert_nothing_stored();
	}

	public function test_an_unknown_id_or_a_schedule_without_a_time_is_a_runtime_exception(): void {
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::dispatch( Task::class )->after( 999 )->id() );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::retry( 999 ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::batch_manager()->cancel( 999 ) );
		$this->assert_throws( RuntimeException::class, 'every', static fn () => Queuety::schedule( 'h' )->id() );
		$this->assertSame( [ null, null ], [ Queuety::find_job( 999 ), Queuety::find_batch( 999 ) ] );
		$this->assert_nothing_stored();
	}

	public function test_an_argument_of_the_wrong_type_sends_no_half_described_job(): void {
		$this->assert_throws( \TypeError::class, 'delay', static fn () => Queuety::dispatch( Task::class )->delay( 'tomorrow' ) );
		$this->assert_nothing_stored();
	}

	public function test_a_payload_past_the_packet_limit_refuses_its_whole_batch(): void {
		$huge = [ 'handler' => Task::class, 'payload' => [ str_repeat( 'x', $this->db->value( 'SELECT @@max_allowed_packet' ) ) ] ];
		$this->assert_throws( InvalidArgumentException::class, 'payload', fn () => Queuety::create_batch( [ ...$this->tasks( 3 ), $huge ] )->dispatch() );
		$this->assert_nothing_stored();
	}

	public function test_a_row_constructs_only_a_job_class_or_a_declared_handler(): void {
		$object = sprintf( 'O:%d:"%s":0:{}', strlen( Bystander::class ), Bystander::class );
		$named  = Queuety::dispatch( Bystander::class )->max_attempts( 1 )->id();
		TypedJob::dispatch( 1, $object );
		$raw = TypedJob::dispatch( 2 )->max_attempts( 1 )->id();
		$this->db->rows( 'UPDATE {jobs} SET payload = ? WHERE id = ?', $object, $raw );

		$this->flush();
		$this->assertSame( [ 'typed' ], Journal::names() );
		$this->assertSame( $object, Journal::data( 'typed' )[0][1] );
		$this->assert_job( JobStatus::Buried, 1, $named );
		$this->assert_job( JobStatus::Buried, 1, $raw );
	}

	public function test_a_name_that_is_registered_to_a_missing_class_names_that_class(): void {
		Queuety::register( 'send_mail', 'SendMial' );
		$this->assert_throws( RuntimeException::class, 'as SendMial, and that class', static fn () => Queuety::dispatch_sync( 'send_mail' ) );
	}

	private function assert_nothing_stored(): void {
		$counts = array_map( fn ( string $table ) => $this->db->value( "SELECT COUNT(*) FROM {{$table}}" ), [ 'jobs', 'batches', 'schedules' ] );
		$this->assertSame( [ 0, 0, 0 ], $counts );
	}
}

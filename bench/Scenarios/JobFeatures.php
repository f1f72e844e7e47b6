<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Lab;
use QueuetyBench\Steps\GuardedJob;
use QueuetyBench\Steps\Tally;
use QueuetyBench\Stopwatch;
use QueuetyBench\Trials;
use QueuetyTests\Operations\Endpoint;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Journal;

/** What a job can have beyond a handler. */
final class JobFeatures extends Trials {
	protected const SIZES = [
		'chain'      => [ 50, 1000 ],
		'middleware' => [ 50, 500 ],
		'schedules'  => [ 10, 500, true ],
		'buried'     => [ 50, 2000 ],
		'webhooks'   => [ 30, 300 ],
		'limits'     => [ 50, 1000 ],
		'batch'      => [ 50, 10_000 ],
	];

	public function rows( Lab $lab ): iterable {
		$endpoint = ( new Endpoint() )->open_to( $lab->native->site );
		putenv( "QUEUETY_ENDPOINT=$endpoint->url" );
		putenv( 'QUEUETY_ENDPOINT_SCRATCH=' . getenv( 'QUEUETY_SCRATCH' ) );
		return parent::rows( $lab );
	}

	private static function jobs( int $count ): array {
		return array_map( static fn ( int $n ): array => [ 'handler' => Tally::class, 'payload' => [ 'count' => $n ] ], range( 1, $count ) );
	}

	private static function drain( Stopwatch $watch, string $work ): void {
		$watch->drain( $work );
		$ran = Tally::take();
		sort( $ran );
		Check::same( range( 1, $watch->size ), $ran, $work );
	}

	protected function batch( Stopwatch $watch ): void {
		$jobs  = self::jobs( $watch->size );
		$batch = $watch->once( 'create_batch()', static fn () => Queuety::create_batch( $jobs )->dispatch() );
		self::drain( $watch, 'Jobs of one batch' );
		Check::same( 0, $watch->again( 'find_batch()', static fn () => Queuety::find_batch( $batch->id ) )->pending_jobs, 'jobs left' );
		$batch = Queuety::create_batch( $jobs )->on_queue( 'unserved' )->dispatch();
		$watch->once( 'Cancelling a batch', static fn () => Queuety::batch_manager()->cancel( $batch->id ) );
		Check::same( true, Queuety::find_batch( $batch->id )->cancelled(), 'cancellation' );
	}

	protected function chain( Stopwatch $watch ): void {
		$jobs = array_map( static fn ( int $n ) => new GuardedJob( $n, '' ), range( 1, $watch->size ) );
		$watch->once( 'chain()', static fn () => Queuety::chain( $jobs )->dispatch() );
		self::drain( $watch, 'Jobs of one chain' );
	}

	protected function limits( Stopwatch $watch ): void {
		$limits = [
			'unique()'            => [],
			'concurrency_group()' => [ 'bench', 2 ],
			// Last, since it stays with the handler.
			'rate_limit()'        => [ 1_000_000, 1 ],
		];
		foreach ( $limits as $limit => $arguments ) {
			$dispatch = static fn ( int $n ): int => Queuety::dispatch( Tally::class, [ 'count' => $n ] )->{rtrim( $limit, '()' )}( ...$arguments )->id();
			$watch->each( "Dispatching with $limit", range( 1, $watch->size ), $dispatch );
			self::drain( $watch, "Jobs with $limit" );
		}
	}

	protected function middleware( Stopwatch $watch ): void {
		foreach ( array_keys( GuardedJob::MIDDLEWARE ) as $name ) {
			array_map( static fn ( int $n ): int => Queuety::dispatch( new GuardedJob( $n, $name ) )->id(), range( 1, $watch->size ) );
			self::drain( $watch, "Jobs behind $name" );
		}
	}

	protected function schedules( Stopwatch $watch ): void {
		$names = array_map( static fn ( int $n ): string => "report_$n", range( 1, $watch->size ) );
		$add   = static fn ( string $name ): int => Queuety::schedule( $name )->cron( '15 3 * * 1' )->on_queue( 'unserved' )->id();
		$watch->each( 'schedule(), a new one', $names, $add );
		Check::same( $watch->size, count( $watch->again( 'scheduler()->list()', Queuety::scheduler()->list( ... ) ) ), 'number of schedules' );
		Check::same( 0, $watch->again( 'scheduler()->tick(), none due', Queuety::scheduler()->tick( ... ) ), 'number due' );
		( new Database( DB_NAME, 'wp_' . substr( QUEUETY_TABLE_PREFIX, 0, -strlen( 'queuety_' ) ) ) )->run( "UPDATE {schedules} SET next_run = '2020-01-01'" );
		Check::same( $watch->size, $watch->once( 'scheduler()->tick(), all due', Queuety::scheduler()->tick( ... ) ), 'number due' );
		Check::same( [ true ], array_unique( $watch->each( 'scheduler()->remove()', $names, Queuety::scheduler()->remove( ... ) ) ), 'removals' );
	}

	protected function buried( Stopwatch $watch ): void {
		Tally::$fails = true;
		Queuety::batch( array_map( static fn ( array $job ): array => $job + [ 'max_attempts' => 1 ], self::jobs( $watch->size ) ) );
		$watch->drain( 'Jobs that fail and are buried' );
		Check::same( $watch->size, $watch->once( 'retry_buried()', Queuety::retry_buried( ... ) ), 'number retried' );
		Tally::$fails = false;
		self::drain( $watch, '  and run again' );
	}

	protected function webhooks( Stopwatch $watch ): void {
		// The endpoint's journal is there.
		putenv( 'QUEUETY_SCRATCH=' . getenv( 'QUEUETY_ENDPOINT_SCRATCH' ) );
		$path = '/' . uniqid();
		$id   = Queuety::webhook_notifier()->register( 'job.completed', getenv( 'QUEUETY_ENDPOINT' ) . $path );
		Queuety::batch( self::jobs( $watch->size ) );
		self::drain( $watch, 'Jobs with a webhook, delivered' );
		Check::same( $watch->size, count( Journal::data( $path ) ), 'number of deliveries' );
		Queuety::webhook_notifier()->remove( $id );
	}
}

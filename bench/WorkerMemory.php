<?php

declare(strict_types=1);

namespace QueuetyBench;

use Queuety\Queuety;
use QueuetyTests\Handlers\Sampler;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use RuntimeException;

/** Shows the memory of one worker process as it runs 100,000 steps. */
final class WorkerMemory {
	private const WORKFLOWS = 20000;

	public function __construct( private readonly Site $site ) {}

	public function print(): void {
		echo "\nWorker memory over 100,000 steps\n";
		Scratch::renew();
		$db = $this->site->fresh_tables();
		$this->site->evaluate( self::class . '::dispatch();' );

		$supervisor = $this->site->start( 'queuety', 'work' );
		Backlog::await_empty( $db );
		$supervisor->signal( SIGTERM )->finish();

		$samples = Journal::data( 'memory' );
		if ( self::WORKFLOWS !== $db->value( "SELECT COUNT(*) FROM {workflows} WHERE status = 'completed'" ) || 100000 !== end( $samples )['steps'] ) {
			throw new RuntimeException( "One process did not run every step.\n$supervisor" );
		}
		foreach ( $samples as $i => [ 'steps' => $steps, 'resident' => $resident, 'php' => $php ] ) {
			if ( 0 === $i || 0 === $steps % 20000 ) {
				printf( "  %7s steps  %6.1f MB resident  %6.1f MB in PHP\n", number_format( $steps ), $resident, $php );
			}
		}
	}

	public static function dispatch(): void {
		$workflow = Queuety::workflow( 'memory' );
		for ( $step = 0; $step < 5; $step++ ) {
			$workflow->then( Sampler::class );
		}
		for ( $n = 0; $n < self::WORKFLOWS; $n++ ) {
			$workflow->dispatch( [ 'n' => $n ] );
		}
	}
}

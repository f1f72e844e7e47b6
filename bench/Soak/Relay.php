<?php

declare(strict_types=1);

namespace QueuetyBench\Soak;

use Queuety\Queuety;
use QueuetyTests\Support\Scratch;

/** The soak's step. Each run extends a trail in the state, and leaves one fixed-width line in a file. */
final class Relay {
	public const STEPS = 5;
	private const LINE = 10;

	/** @return list<int> */
	public static function dispatch( int $count ): array {
		// A kill spends an attempt, and chance may pick the same job several times.
		$workflow = Queuety::workflow( 'soak' )->max_attempts( 20 );
		for ( $step = 0; $step < self::STEPS; $step++ ) {
			$workflow->then( self::class );
		}
		return array_map( static fn ( int $n ): int => $workflow->dispatch( [ 'n' => $n, 'trail' => [] ] ), range( 0, $count - 1 ) );
	}

	public function handle( array $state ): array {
		$step = count( $state['trail'] );
		// Mostly fast enough to be grouped, and now and then too slow, so that kills meet both paths.
		usleep( 0 === random_int( 0, 199 ) ? 50000 : 1000 );
		file_put_contents( self::file(), self::label( $state['n'], $step ) . "\n", FILE_APPEND );
		return [ 'trail' => [ ...$state['trail'], self::label( $state['n'], $step ) ] ];
	}

	public static function label( int $n, int $step ): string {
		return sprintf( '%07d:%d', $n, $step );
	}

	public static function runs_so_far(): int {
		clearstatcache();
		return file_exists( self::file() ) ? intdiv( filesize( self::file() ), self::LINE ) : 0;
	}

	/** @return array<string, int> How often each step ran, by label. */
	public static function runs(): array {
		return array_count_values( file( self::file(), FILE_IGNORE_NEW_LINES ) );
	}

	private static function file(): string {
		return Scratch::path( 'runs' );
	}
}

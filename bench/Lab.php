<?php

declare(strict_types=1);

namespace QueuetyBench;

use Closure;

/** The contenders, and how much and how often they are measured. */
final class Lab {
	public function __construct(
		public readonly Contender $native,
		public readonly ?Contender $peer,
		private readonly float $scale,
		private readonly int $rounds
	) {}

	public function size( int $usual, int $multiple_of = 1 ): int {
		return $multiple_of * max( 1, (int) round( $usual * $this->scale / $multiple_of ) );
	}

	/** For work that a scale above 1 should not enlarge, such as a slow peer's. */
	public function capped_size( int $usual, int $multiple_of = 1 ): int {
		return min( $usual, $this->size( $usual, $multiple_of ) );
	}

	/**
	 * The median of each measurement. They take turns, since a shared machine's speed drifts from minute to minute.
	 *
	 * @param (Closure(): float)|null ...$measures
	 * @return list<float|null>
	 */
	public function medians( ?Closure ...$measures ): array {
		$round  = static fn (): array => array_map( static fn ( ?Closure $measure ): ?float => $measure ? $measure() : null, $measures );
		$rounds = array_map( $round, range( 1, $this->rounds ) );
		$median = static fn ( int $n ): ?float => $measures[ $n ] ? self::median( array_column( $rounds, $n ) ) : null;
		return array_map( $median, array_keys( $measures ) );
	}

	/** Measures our calls a second on a backlog. */
	public function ours( Workload $workload, int $calls ): Closure {
		return fn (): float => $this->native->flush( $workload, $calls );
	}

	/** Measures the peer's calls a second on a backlog, if there is a peer. */
	public function peers( Workload $workload, int $usual, int $multiple_of = 1 ): ?Closure {
		return $this->peer ? fn (): float => $this->peer->flush( $workload, $this->capped_size( $usual, $multiple_of ) ) : null;
	}

	/** A note of the memory that our latest backlog of this size took. */
	public function peak( int $calls ): string {
		return sprintf( 'peak %.0f MB', $this->native->peaks_mb[ $calls ] );
	}

	/** @param non-empty-list<float> $values */
	public static function median( array $values ): float {
		sort( $values );
		return ( $values[ intdiv( count( $values ) - 1, 2 ) ] + $values[ intdiv( count( $values ), 2 ) ] ) / 2;
	}
}

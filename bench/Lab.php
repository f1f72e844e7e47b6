<?php

declare(strict_types=1);

namespace QueuetyBench;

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

	/** @param callable(): float $measure */
	public function repeat( callable $measure ): float {
		return self::median( array_map( static fn (): float => $measure(), range( 1, $this->rounds ) ) );
	}

	/** The peer's calls a second. It is slow, so a scale above 1 does not enlarge its backlog. */
	public function peer_rate( Workload $workload, int $calls, int $multiple_of = 1 ): ?float {
		$calls = min( $calls, $this->size( $calls, $multiple_of ) );
		return $this->peer ? $this->repeat( fn (): float => $this->peer->flush( $workload, $calls ) ) : null;
	}

	/** Drains a backlog natively, and notes the memory that took. */
	public function drain( string $work, Workload $workload, int $calls, string $unit, ?float $other ): Row {
		$rate = $this->repeat( fn (): float => $this->native->flush( $workload, $calls ) );
		return new Row( $work, $calls, $rate, $unit, $other, sprintf( 'peak %.0f MB', $this->native->peak_mb ) );
	}

	/** @param non-empty-list<float> $values */
	public static function median( array $values ): float {
		sort( $values );
		return ( $values[ intdiv( count( $values ) - 1, 2 ) ] + $values[ intdiv( count( $values ), 2 ) ] ) / 2;
	}
}

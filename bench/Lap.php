<?php

declare(strict_types=1);

namespace QueuetyBench;

/** What one call cost, or one piece of a backlog. */
final class Lap {
	public function __construct(
		public readonly string $work,
		public readonly int $size,
		public readonly bool $is_rate,
		public readonly float $ms,
		public readonly float $statements,
		public readonly float $rows_read,
		public readonly float $grown_mb
	) {}

	/**
	 * Sets each lap beside the peer's of the same size. A rate is also compared with one of a smaller size.
	 *
	 * @param list<self> $ours
	 * @param list<self> $peers
	 * @return iterable<Row>
	 */
	public static function rows( array $ours, array $peers = [] ): iterable {
		foreach ( $ours as $lap ) {
			$alike = array_filter( $peers, static fn ( self $peer ): bool => $peer->work === $lap->work );
			$peer  = array_column( $alike, null, 'size' )[ $lap->size ] ?? ( $lap->is_rate ? reset( $alike ) ?: null : null );
			$note  = sprintf( '%s statements, %s rows read', round( $lap->statements, 1 ), number_format( $lap->rows_read ) );
			$note .= $peer ? sprintf( ' (%s, %s)', round( $peer->statements, 1 ), number_format( $peer->rows_read ) ) : '';
			$note .= $lap->grown_mb >= 5 ? sprintf( ', +%.0f MB', $lap->grown_mb ) : '';
			yield new Row( $lap->work, $lap->size, $lap->figure(), $lap->is_rate ? 'a second' : 'ms', $peer?->figure(), $note );
		}
	}

	private function figure(): float {
		return $this->is_rate ? 1000 / $this->ms : $this->ms;
	}
}

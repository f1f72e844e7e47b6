<?php

declare(strict_types=1);

namespace QueuetyBench;

/** Runs one scenario on each contender in turn, round after round, and prints the medians. */
final class Comparison {
	private const PEER = 'Queuety 0.22, flush';

	public function __construct( private readonly Scenario $scenario, private readonly Contender $native, private readonly ?Contender $peer ) {}

	public function print( int $rounds ): void {
		printf( "\n%s: median of %d rounds, every result checked\n", $this->scenario->title(), $rounds );

		$rates = [];
		for ( $round = 0; $round < $rounds; $round++ ) {
			if ( $this->peer ) {
				$rates[ self::PEER ][] = $this->peer->measure( $this->scenario, 'flush' );
			}
			$rates['native, flush'][] = $this->native->measure( $this->scenario, 'flush' );
			$rates['native, work'][]  = $this->native->measure( $this->scenario, 'work' );
		}

		foreach ( $rates as $label => $values ) {
			printf(
				"  %-20s %7s steps %8s steps/s  (%s to %s)%s\n",
				$label,
				number_format( $this->scenario->steps( $this->scenario->size( self::PEER === $label ) ) ),
				number_format( self::median( $values ) ),
				number_format( min( $values ) ),
				number_format( max( $values ) ),
				$this->peer && self::PEER !== $label ? sprintf( '  %.1fx', self::median( $values ) / self::median( $rates[ self::PEER ] ) ) : ''
			);
		}
	}

	/** @param non-empty-list<float> $values */
	private static function median( array $values ): float {
		sort( $values );
		return ( $values[ intdiv( count( $values ) - 1, 2 ) ] + $values[ intdiv( count( $values ), 2 ) ] ) / 2;
	}
}

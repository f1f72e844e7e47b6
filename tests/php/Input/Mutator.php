<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use Random\Engine\Mt19937;
use Random\Randomizer;

/** Makes small random changes to valid input. The same seed gives the same changes. */
final class Mutator {
	private const NUMBERS = [
		0, 1, -1, 2, 3, 7, 31, 60, 255, 256, 65535, 65536, 2147483647, 4294967295, 4294967296, 3155760000, 10 ** 18, PHP_INT_MAX, PHP_INT_MIN,
	];
	private const OTHERS  = [
		null, true, false, 0.5, 1e300, '', ' ', '0', 'é🍵', "a\0b", "'\\", '{}', '[', '__queuety', [], [ [] ], [ null ], [ 'a' => 1 ], [ 1, 1 ],
		'0000-00-00 00:00:00', '9999-12-31 23:59:59', '+262142-12-31 23:59:59', '0001-01-01 00:00:00',
	];
	private const PIECES  = [
		' ', '*', '/', '-', ',', '#', 'L', 'W', '?', '@', '+', '.', '"', '\\', '{', '}', '[', ']', ':', "\0", "\xff", "\n", 'é', '🍵', 'e9',
	];

	private readonly Randomizer $random;

	public function __construct( int $seed ) {
		$this->random = new Randomizer( new Mt19937( $seed ) );
	}

	public function pick( array $choices ): mixed {
		return array_values( $choices )[ $this->random->getInt( 0, count( $choices ) - 1 ) ];
	}

	/** Inserts, drops, repeats or replaces a few bytes or numbers. */
	public function text( string $text ): string {
		for ( $left = $this->pick( [ 1, 1, 2, 3 ] ); $left > 0; $left-- ) {
			$at = $this->random->getInt( 0, strlen( $text ) );
			preg_match( '/\d+/', $text, $number, PREG_OFFSET_CAPTURE, $at );
			$text = match ( $this->random->getInt( 0, 5 ) ) {
				0       => substr_replace( $text, $this->pick( self::PIECES ), $at, $this->pick( [ 0, 1 ] ) ),
				1       => substr_replace( $text, '', $at, $this->pick( [ 1, 2, 8, strlen( $text ) ] ) ),
				2       => substr_replace( $text, str_repeat( substr( $text, $at, 2 ), $this->pick( [ 1, 600 ] ) ), $at, 0 ),
				default => substr_replace( $text, (string) $this->pick( self::NUMBERS ), $number[0][1] ?? $at, strlen( $number[0][0] ?? '' ) ),
			};
		}
		return $text;
	}

	/** Drops or replaces a few values at any depth. */
	public function tree( array $tree ): array {
		$nodes = self::nodes( $tree );
		for ( $left = $this->pick( [ 1, 1, 2, 3 ] ); $left > 0; $left-- ) {
			[ $path, $old ] = $this->pick( $nodes );
			// Most changes keep the type, so that they get past the first check.
			$alike = array_filter( array_column( $nodes, 1 ), static fn ( mixed $value ) => gettype( $value ) === gettype( $old ) );
			$new   = match ( $this->random->getInt( 0, 5 ) ) {
				0       => [],
				1       => [ $this->pick( self::OTHERS ) ],
				2, 3    => [ $this->pick( $alike ) ],
				default => [ is_string( $old ) ? $this->text( $old ) : $this->pick( self::NUMBERS ) ],
			};
			$tree = self::put( $tree, $path, $new );
		}
		return $tree;
	}

	/** Each value with its path. */
	private static function nodes( array $tree, array $path = [] ): array {
		$nodes = [];
		foreach ( $tree as $key => $value ) {
			array_push( $nodes, [ [ ...$path, $key ], $value ], ...( is_array( $value ) ? self::nodes( $value, [ ...$path, $key ] ) : [] ) );
		}
		return $nodes;
	}

	/** @param array $value Holds the new value, or nothing to drop the old one. */
	private static function put( array $tree, array $path, array $value ): array {
		$key = array_shift( $path );
		if ( [] !== $path ) {
			return is_array( $tree[ $key ] ?? null ) ? array_replace( $tree, [ $key => self::put( $tree[ $key ], $path, $value ) ] ) : $tree;
		}
		if ( [] !== $value ) {
			return array_replace( $tree, [ $key => $value[0] ] );
		}
		$rest = array_diff_key( $tree, [ $key => null ] );
		return array_is_list( $tree ) ? array_values( $rest ) : $rest;
	}
}

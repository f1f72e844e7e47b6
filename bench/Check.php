<?php

declare(strict_types=1);

namespace QueuetyBench;

use RuntimeException;

final class Check {
	public static function same( mixed $expected, mixed $actual, string $what ): void {
		if ( $expected !== $actual ) {
			throw new RuntimeException( sprintf( 'Wrong %s: expected %.300s, got %.300s', $what, json_encode( $expected ), json_encode( $actual ) ) );
		}
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use RuntimeException;

/** Where scripts/with-site.sh put things. */
final class Stack {
	public static function path( string $name ): string {
		$stack = getenv( 'QUEUETY_STACK' ) ?: throw new RuntimeException( 'Run this through scripts/with-site.sh.' );
		return "$stack/$name";
	}

	public static function project( string $name ): string {
		return dirname( __DIR__, 3 ) . "/$name";
	}

	/** The environment in which PHP does not load the extension. */
	public static function without_extension(): array {
		return [ 'PHP_INI_SCAN_DIR' => getenv( 'QUEUETY_PLAIN_INI' ) ];
	}
}

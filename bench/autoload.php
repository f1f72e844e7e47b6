<?php
/**
 * Loads the benchmark's classes, and the test harness that they build on.
 */

declare(strict_types=1);

require_once __DIR__ . '/../tests/php/autoload.php';

spl_autoload_register(
	static function ( string $class ): void {
		if ( str_starts_with( $class, 'QueuetyBench\\' ) ) {
			require __DIR__ . strtr( strstr( $class, '\\' ), '\\', '/' ) . '.php';
		}
	}
);

<?php
/**
 * Loads the harness and the handlers, in PHPUnit and in every process that it starts.
 */

declare(strict_types=1);

spl_autoload_register(
	static function ( string $class ): void {
		[ $namespace, $rest ] = explode( '\\', $class, 2 ) + [ 1 => '' ];
		$file                 = __DIR__ . '/' . strtr( $rest, '\\', '/' ) . '.php';
		if ( 'QueuetyTests' === $namespace && is_file( $file ) ) {
			require $file;
		}
	}
);

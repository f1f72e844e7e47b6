<?php

declare(strict_types=1);

// The classes that only PHP can provide. All others come with the extension.
spl_autoload_register(
	static function ( string $class ): void {
		$file = __DIR__ . '/src/' . strtr( substr( $class, strlen( 'Queuety\\' ) ), '\\', '/' ) . '.php';
		if ( str_starts_with( $class, 'Queuety\\' ) && is_file( $file ) ) {
			require $file;
		}
	}
);

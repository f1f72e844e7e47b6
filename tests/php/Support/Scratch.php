<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** A folder that one test shares with the processes that it starts. */
final class Scratch {
	public static function renew(): void {
		$folder = Stack::path( 'tmp/' . bin2hex( random_bytes( 4 ) ) );
		mkdir( $folder, recursive: true );
		putenv( "QUEUETY_SCRATCH=$folder" );
	}

	public static function path( string $name ): string {
		return getenv( 'QUEUETY_SCRATCH' ) . "/$name";
	}

	/** Writes a file under a new name and returns its path. */
	public static function file( string $content = '', string $suffix = '' ): string {
		$path = self::path( bin2hex( random_bytes( 6 ) ) . $suffix );
		file_put_contents( $path, $content );
		return $path;
	}
}

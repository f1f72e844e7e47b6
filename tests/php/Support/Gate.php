<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** Holds a handler, in any process, until the test lets it go on. */
final class Gate {
	public static function open( string $name = 'main' ): void {
		touch( Scratch::path( "$name.gate" ) );
	}

	public static function is_open( string $name = 'main' ): bool {
		return file_exists( Scratch::path( "$name.gate" ) );
	}

	public static function pass( string $name = 'main' ): void {
		Wait::until( static fn () => self::is_open( $name ), "gate $name to open", 90, 0.005 );
	}
}

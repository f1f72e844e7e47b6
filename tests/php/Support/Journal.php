<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** What handlers did, in every process. It is a file, so it outlives kills and database outages. */
final class Journal {
	public static function record( string $name, mixed $data = null ): void {
		$line = base64_encode( serialize( [ $name, $data, getmypid(), microtime( true ) ] ) );
		file_put_contents( Scratch::path( 'journal' ), "$line\n", FILE_APPEND );
	}

	/** @return list<Call> */
	public static function calls( ?string $name = null ): array {
		$file  = Scratch::path( 'journal' );
		$lines = explode( "\n", file_exists( $file ) ? file_get_contents( $file ) : '' );
		// What follows the last newline is empty, or still being written.
		array_pop( $lines );
		$calls = array_map( static fn ( string $line ) => new Call( ...unserialize( base64_decode( $line ) ) ), $lines );
		return array_values( array_filter( $calls, static fn ( Call $call ) => null === $name || $call->name === $name ) );
	}

	/** @return list<string> */
	public static function names(): array {
		return array_column( self::calls(), 'name' );
	}

	/** What each call under that name recorded; for most handlers, the state they were given. */
	public static function data( string $name ): array {
		return array_column( self::calls( $name ), 'data' );
	}

	public static function await( string $name, int $nth = 1, float $seconds = 15 ): Call {
		return Wait::until( static fn () => self::calls( $name )[ $nth - 1 ] ?? null, "call $nth of $name", $seconds );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use Closure;
use RuntimeException;

/** Shares out the tests among the PHPUnit processes of scripts/in-shards.sh. Each goes through them all, and the first to reach a test runs it. */
final class Shard {
	/**
	 * Runs a test, unless another shard has taken it.
	 *
	 * @param bool $alone Whether the other shards must pause meanwhile.
	 */
	public static function run( string $name, bool $alone, Closure $test ): void {
		if ( ! getenv( 'QUEUETY_SHARDS' ) ) {
			$test();
		} elseif ( self::claim( $name ) ) {
			// While a shard waits to run alone it holds the first lock, so no other test begins.
			$starting = self::lock( 'starting', LOCK_EX );
			$running  = self::lock( 'running', $alone ? LOCK_EX : LOCK_SH );
			flock( $starting, LOCK_UN );
			$test();
			flock( $running, LOCK_UN );
		}
	}

	private static function claim( string $name ): bool {
		// Only one process can make the folder.
		$claim = getenv( 'QUEUETY_SHARDS' ) . '/claims/' . sha1( $name );
		if ( ! @mkdir( $claim ) ) {
			return is_dir( $claim ) ? false : throw new RuntimeException( "Could not make $claim." );
		}
		file_put_contents( getenv( 'QUEUETY_LATEST_TEST' ), $name );
		return true;
	}

	/** @return resource */
	private static function lock( string $name, int $mode ) {
		$file = fopen( getenv( 'QUEUETY_SHARDS' ) . "/$name.lock", 'ce' );
		return flock( $file, $mode ) ? $file : throw new RuntimeException( "Could not take the lock $name." );
	}
}

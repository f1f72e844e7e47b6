<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** What Linux knows about a process. */
final class Pid {
	/** A field of /proc/PID/status, or '' once the process is gone. */
	public static function field( int $pid, string $name ): string {
		return preg_match( "/^$name:\s*(\S+)/m", (string) @file_get_contents( "/proc/$pid/status" ), $match ) ? $match[1] : '';
	}

	public static function is_alive( int $pid ): bool {
		return ! in_array( self::field( $pid, 'State' ), [ '', 'Z', 'X' ], true );
	}

	public static function resident_mb( int $pid ): float {
		return (int) self::field( $pid, 'VmRSS' ) / 1024;
	}

	public static function descends_from( int $pid, int $ancestor ): bool {
		$parent = (int) self::field( $pid, 'PPid' );
		return $parent === $ancestor || ( $parent > 0 && self::descends_from( $parent, $ancestor ) );
	}

	/**
	 * It reads every process of the machine, which is too slow to poll.
	 *
	 * @return list<int>
	 */
	public static function descendants( int $pid ): array {
		$children = [];
		foreach ( glob( '/proc/[0-9]*', GLOB_NOSORT ) as $folder ) {
			$child = (int) basename( $folder );
			$children[ (int) self::field( $child, 'PPid' ) ][] = $child;
		}
		$found = $children[ $pid ] ?? [];
		for ( $i = 0; $i < count( $found ); $i++ ) {
			array_push( $found, ...$children[ $found[ $i ] ] ?? [] );
		}
		return array_values( array_filter( $found, self::is_alive( ... ) ) );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/** Finds the classes that unfinished work needs, and that this process can't load. */
final class Classes {
	private const MOST_NAMED = 20;

	/** @return list<Finding> */
	public static function problems(): array {
		$needed   = Overview::needed_classes();
		$classes  = self::missing( $needed['classes'] );
		$names    = self::missing( $needed['names'] );
		$findings = [];
		if ( '' !== $classes ) {
			$findings[] = Finding::fault(
				/* translators: %s: a list of classes. */
				sprintf( __( "Unfinished work needs classes that can't be loaded: %s.", 'queuety' ), $classes ),
				sprintf(
					/* translators: 1, 2: commands. */
					__( 'Bring them back, if only with class_alias(), and run "%1$s". Then "%2$s" goes on with a workflow that has failed.', 'queuety' ),
					Checks::command( 'restart' ),
					Checks::command( 'workflow retry <id>' )
				)
			);
		}
		// Workers may register names that this process does not.
		if ( '' !== $names ) {
			$findings[] = Finding::warning(
				/* translators: %s: a list of names. */
				sprintf( __( 'Jobs or schedules name handlers that are not registered here: %s.', 'queuety' ), $names ),
				__( 'Make sure that workers call Queuety::register() for them.', 'queuety' )
			);
		}
		return $findings;
	}

	/** @param list<string> $classes */
	private static function missing( array $classes ): string {
		return Format::first_few( array_values( array_filter( $classes, self::is_missing( ... ) ) ), self::MOST_NAMED );
	}

	private static function is_missing( string $name ): bool {
		try {
			return ! class_exists( $name );
		} catch ( \Throwable ) {
			// Its file has a syntax error, or its parent is gone.
			return true;
		}
	}
}

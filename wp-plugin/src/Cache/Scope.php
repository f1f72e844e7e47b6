<?php

declare(strict_types=1);

namespace Queuety\Cache;

use Queuety\Internal\Runtime;

/**
 * Keeps the cache entries of each site apart.
 *
 * @internal
 */
final class Scope {
	/** Names the current site by its database and tables. Ask on each use, since switch_to_blog() changes it. */
	public static function current(): string {
		/** @var mixed $wpdb */
		$wpdb    = $GLOBALS['wpdb'] ?? null;
		$setting = static fn ( string $name ): string => defined( $name ) ? (string) constant( $name ) : '';
		$site    = $wpdb instanceof \wpdb ? [ $setting( 'DB_HOST' ), $setting( 'DB_NAME' ), $wpdb->prefix ] : [ Runtime::site_key() ];
		return hash( 'xxh128', implode( "\0", $site ) );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Admin\Page;
use Queuety\Health\Checks;
use Queuety\Health\Finding;
use Queuety\Internal\Runtime;

/** Telling a site from a copy of it, such as a staging site. A copy must not do the live site's work a second time. */
final class Copy {
	public static function hook(): void {
		add_action( 'admin_notices', self::notice( ... ) );
	}

	/** The environment type and the stored address of the site with this table prefix, if there is one. */
	public static function identity( string $prefix ): ?string {
		$wpdb = Host::wpdb();
		if ( $prefix === $wpdb->prefix ) {
			return self::current_identity();
		}
		$site_id = max( 1, (int) substr( $prefix, strlen( $wpdb->base_prefix ) ) );
		if ( ! is_multisite() || $prefix !== $wpdb->get_blog_prefix( $site_id ) ) {
			return null;
		}
		switch_to_blog( $site_id );
		try {
			return self::current_identity();
		} finally {
			restore_current_blog();
		}
	}

	public static function finding(): Finding {
		return Finding::fault(
			__( 'This site is a copy: its tables come from a site with another address or environment type. No job starts, and nothing expires.', 'queuety' ),
			sprintf(
				/* translators: 1, 2: commands. */
				__( 'On a staging site, run "%1$s" to drop the copied work. If the site has moved, run "%2$s" to go on with it.', 'queuety' ),
				Checks::command( 'adopt --discard' ),
				Checks::command( 'adopt' )
			)
		);
	}

	/** It bypasses the filters of get_option(), since WP_HOME and translation plugins vary the address by request. */
	private static function current_identity(): string {
		/** @var array<string, string> $stored */
		$stored  = wp_load_alloptions();
		$address = $stored['home'] ?? (string) get_option( 'home' );
		return wp_get_environment_type() . ' ' . (string) preg_replace( '#^(https?://)?(www\.)?|/+$#', '', strtolower( trim( $address ) ) );
	}

	private static function notice(): void {
		try {
			if ( current_user_can( Page::CAPABILITY ) && Runtime::is_copy() ) {
				$finding = self::finding();
				printf( '<div class="notice notice-warning"><p>%s</p></div>', esc_html( "Queuety: $finding->message $finding->fix" ) );
			}
		} catch ( \RuntimeException | \InvalidArgumentException ) {
			// The health checks report that, and it must not break every admin page.
			return;
		}
	}
}

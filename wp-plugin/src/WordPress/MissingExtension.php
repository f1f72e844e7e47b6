<?php

declare(strict_types=1);

namespace Queuety\WordPress;

/** All that the plugin does where the extension is not loaded. */
final class MissingExtension {
	public static function explain(): void {
		add_action( 'admin_notices', self::show_notice( ... ) );
		add_action( 'network_admin_notices', self::show_notice( ... ) );
		if ( class_exists( \WP_CLI::class, false ) ) {
			$name = defined( 'QUEUETY_CLI_COMMAND' ) ? (string) constant( 'QUEUETY_CLI_COMMAND' ) : 'queuety';
			\WP_CLI::add_command( $name, static fn () => \WP_CLI::error( self::message() ), [ 'shortdesc' => 'Needs the queuety PHP extension.' ] );
		}
	}

	private static function show_notice(): void {
		if ( current_user_can( 'activate_plugins' ) ) {
			printf( '<div class="notice notice-error"><p>%s</p></div>', esc_html( self::message() ) );
		}
	}

	private static function message(): string {
		return sprintf(
			/* translators: 1: PHP's version, 2: how PHP is run, such as fpm-fcgi. */
			__(
				'Queuety needs its PHP extension, and PHP %1$s (%2$s) has not loaded it. Run "make install" in Queuety\'s source folder, then restart PHP-FPM.',
				'queuety'
			),
			PHP_VERSION,
			PHP_SAPI
		);
	}
}

<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Health\Extension;

/** Where the extension is not loaded, says so on admin pages and in place of every command. */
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
		$finding = Extension::check_here();
		return "$finding->message $finding->fix";
	}
}

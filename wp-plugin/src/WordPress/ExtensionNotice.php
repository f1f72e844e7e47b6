<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Health\Extension;
use Queuety\Health\Severity;

/** Says so if the extension is not loaded, or is not the plugin's version. */
final class ExtensionNotice {
	public static function hook(): void {
		add_action( 'admin_notices', self::show( ... ) );
		add_action( 'network_admin_notices', self::show( ... ) );
	}

	/** Without the extension, this is all that any command does. */
	public static function replace_commands(): void {
		$name = defined( 'QUEUETY_CLI_COMMAND' ) ? (string) constant( 'QUEUETY_CLI_COMMAND' ) : 'queuety';
		\WP_CLI::add_command( $name, static fn () => \WP_CLI::error( self::message() ), [ 'shortdesc' => 'Needs the queuety PHP extension.' ] );
	}

	public static function message(): string {
		$finding = Extension::check_here();
		return "$finding->message $finding->fix";
	}

	private static function show(): void {
		if ( current_user_can( 'activate_plugins' ) && Severity::Ok !== Extension::check_here()->severity ) {
			printf( '<div class="notice notice-error"><p>%s</p></div>', esc_html( self::message() ) );
		}
	}
}

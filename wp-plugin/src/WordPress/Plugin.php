<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Admin\Page;
use Queuety\Cli\Commands;
use Queuety\Health\Extension;
use Queuety\Health\SiteHealth;
use Queuety\Internal\Conversion;
use Queuety\Internal\Runtime;
use Queuety\Queuety;

/** Hooks Queuety into WordPress. It opens no connection and runs no query. */
final class Plugin {
	public static function boot( string $file ): void {
		self::load_first( $file );
		register_deactivation_hook( $file, Cron::unschedule( ... ) );
		Extension::hook();
		SiteHealth::hook();
		ExtensionNotice::hook();
		if ( ! extension_loaded( 'queuety' ) ) {
			if ( class_exists( \WP_CLI::class, false ) ) {
				ExtensionNotice::replace_commands();
			}
			return;
		}

		$host = new Host();
		Runtime::attach( $host );
		if ( class_exists( \WP_CLI::class, false ) ) {
			Commands::register( $host );
		}
		// The rest may need classes and methods that another version of the extension lacks.
		if ( ! Extension::fits() ) {
			return;
		}
		Cron::hook();
		Switching::hook();
		Copy::hook();
		Network::hook( $host );
		if ( is_admin() ) {
			Page::hook( $file );
		}
		register_activation_hook( $file, self::activate( ... ) );
	}

	/** WordPress loads plugins by the alphabet, and one that came earlier could not even declare a `Dispatchable` job. */
	private static function load_first( string $file ): void {
		$reorder = static function ( mixed $plugins ) use ( $file ): mixed {
			if ( ! is_array( $plugins ) ) {
				return $plugins;
			}
			/** @var array<array-key, string> $plugins */
			$ours = [ plugin_basename( $file ) ];
			return [ ...array_intersect( $plugins, $ours ), ...array_diff( $plugins, $ours ) ];
		};
		add_filter( 'pre_update_option_active_plugins', $reorder );
	}

	/** The other sites of a network get their tables on first use. */
	private static function activate( ?bool $network_wide ): void {
		try {
			Switching::on_activation( true === $network_wide );
			if ( ! Conversion::is_pending() ) {
				Queuety::ensure_schema();
			}
		} catch ( \RuntimeException $error ) {
			wp_die( esc_html( $error->getMessage() ) );
		}
	}
}

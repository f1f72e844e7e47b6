<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Admin\Page;
use Queuety\Cli\Commands;
use Queuety\Health\Extension;
use Queuety\Health\SiteHealth;
use Queuety\Internal\Runtime;
use Queuety\Queuety;

/** Hooks Queuety into WordPress. It opens no connection and runs no query. */
final class Plugin {
	public static function boot( string $file ): void {
		register_deactivation_hook( $file, Cron::unschedule( ... ) );
		Extension::hook();
		SiteHealth::hook();
		if ( ! extension_loaded( 'queuety' ) ) {
			MissingExtension::explain();
			return;
		}

		$host = new Host();
		Runtime::attach( $host );
		Cron::hook();
		Takeover::hook( $host );
		if ( is_admin() ) {
			Page::hook( $file );
		}
		register_activation_hook( $file, self::activate( ... ) );
		add_filter( 'wpmu_drop_tables', $host->add_tables_to_drop( ... ), 10, 2 );
		if ( class_exists( \WP_CLI::class, false ) ) {
			Commands::register( $host );
		}
	}

	/** The other sites of a network get their tables on first use. */
	private static function activate( ?bool $network_wide ): void {
		try {
			Takeover::on_activation( true === $network_wide );
			if ( ! \Queuety\Internal\Takeover::is_pending() ) {
				Queuety::ensure_schema();
			}
		} catch ( \RuntimeException $error ) {
			wp_die( esc_html( $error->getMessage() ) );
		}
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Health;

/**
 * Checks the extension in the web server's PHP and in the command line's. Neither can look into the other, so each
 * leaves a note of what it has loaded.
 */
final class Extension {
	private static ?string $plugin_version = null;

	public static function hook(): void {
		add_action( 'init', self::leave_note( ... ) );
	}

	/** @return list<Finding> */
	public static function check(): array {
		$findings = [];
		foreach ( [ 'web', 'cli' ] as $side ) {
			/** @var array{extension: string, php: string}|false $note */
			$note = self::side() === $side ? self::note() : get_site_option( "queuety_php_$side" );
			if ( is_array( $note ) ) {
				$findings[] = self::judge( $side, $note['extension'], $note['php'] );
			} elseif ( 'web' === $side ) {
				$findings[] = Finding::warning( __( "The web server's PHP has not been seen yet.", 'queuety' ), __( 'Open any admin page.', 'queuety' ) );
			}
		}
		return $findings;
	}

	/** Only what this process has loaded. */
	public static function check_here(): Finding {
		return self::judge( self::side(), self::note()['extension'], PHP_VERSION );
	}

	/** Whether the loaded extension has the plugin's major and minor version. */
	public static function fits(): bool {
		return array_slice( explode( '.', self::note()['extension'] ), 0, 2 ) === array_slice( explode( '.', self::plugin_version() ), 0, 2 );
	}

	public static function plugin_version(): string {
		// Each request asks as it boots, and again on its first use of the tables.
		return self::$plugin_version ??= get_file_data( dirname( __DIR__, 2 ) . '/queuety.php', [ 'version' => 'Version' ] )['version'];
	}

	/** Visitors' requests are spared the query. */
	private static function leave_note(): void {
		if ( ! wp_installing() && ( class_exists( \WP_CLI::class, false ) || wp_doing_cron() || ( is_admin() && ! wp_doing_ajax() ) ) ) {
			update_site_option( 'queuety_php_' . self::side(), self::note() );
		}
	}

	private static function side(): string {
		return 'cli' === php_sapi_name() ? 'cli' : 'web';
	}

	/** @return array{extension: string, php: string} */
	private static function note(): array {
		return [ 'extension' => (string) phpversion( 'queuety' ), 'php' => PHP_VERSION ];
	}

	private static function judge( string $side, string $loaded, string $php ): Finding {
		$wanted = self::plugin_version();
		$where  = sprintf(
			/* translators: %s: PHP's version. */
			'web' === $side ? __( "The web server's PHP %s", 'queuety' ) : __( "The command line's PHP %s", 'queuety' ),
			$php
		);
		if ( $wanted === $loaded ) {
			/* translators: 1: which PHP, 2: the extension's version. */
			return Finding::ok( sprintf( __( '%1$s has version %2$s of the extension.', 'queuety' ), $where, $loaded ) );
		}

		$cause = '' === $loaded
			/* translators: %s: which PHP. */
			? sprintf( __( '%s has not loaded the queuety extension.', 'queuety' ), $where )
			/* translators: 1: which PHP, 2: the extension's version, 3: the plugin's version. */
			: sprintf( __( '%1$s has version %2$s of the queuety extension, but the plugin is version %3$s.', 'queuety' ), $where, $loaded, $wanted );
		$install = sprintf(
			/* translators: 1: the plugin's version, 2: a Debian package's name. */
			__( 'Install version %1$s of the package %2$s, or run "make install" in the source folder.', 'queuety' ),
			$wanted,
			'php' . implode( '.', array_slice( explode( '.', $php ), 0, 2 ) ) . '-queuety'
		);
		$then    = 'web' === $side
			? __( 'Then restart PHP-FPM, and open any admin page.', 'queuety' )
			: __( 'Then restart the workers.', 'queuety' );
		return Finding::fault( $cause, "$install $then" );
	}
}

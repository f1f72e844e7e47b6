<?php
/**
 * Configuration of a throwaway site, which sits in the stack's folder beside `db`.
 *
 * A `constants.json` in the site's folder overrides or adds constants. It is data, not PHP,
 * so that no opcode cache can serve an earlier version of it.
 */

declare(strict_types=1);

( static function (): void {
	$database  = dirname( __DIR__ ) . '/db';
	$overrides = __DIR__ . '/constants.json';
	$constants = is_file( $overrides ) ? json_decode( file_get_contents( $overrides ), true, flags: JSON_THROW_ON_ERROR ) : [];

	$constants += [
		'DB_NAME'                    => 'wordpress_' . basename( __DIR__ ),
		'DB_USER'                    => 'wordpress',
		'DB_PASSWORD'                => trim( file_get_contents( "$database/password" ) ),
		'DB_HOST'                    => "localhost:$database/socket",
		'DB_CHARSET'                 => 'utf8mb4',
		'DB_COLLATE'                 => '',
		'DISABLE_WP_CRON'            => true,
		'AUTOMATIC_UPDATER_DISABLED' => true,
		'WP_HTTP_BLOCK_EXTERNAL'     => true,
	];

	if ( is_file( __DIR__ . '/.multisite' ) ) {
		$constants += [
			'MULTISITE'            => true,
			'SUBDOMAIN_INSTALL'    => false,
			'DOMAIN_CURRENT_SITE'  => 'localhost',
			'PATH_CURRENT_SITE'    => '/',
			'SITE_ID_CURRENT_SITE' => 1,
			'BLOG_ID_CURRENT_SITE' => 1,
		];
	}

	foreach ( $constants as $name => $value ) {
		define( $name, $value );
	}
} )();

$table_prefix = 'wp_';

require_once ABSPATH . 'wp-settings.php';

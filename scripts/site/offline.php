<?php
/**
 * Plugin Name: Offline
 * Description: Keeps a throwaway site from sending HTTP requests or mail.
 */

declare(strict_types=1);

add_filter( 'pre_http_request', static fn (): WP_Error => new WP_Error( 'offline', 'This site is offline.' ) );
add_filter( 'pre_wp_mail', '__return_false' );

<?php
/**
 * Plugin Name:       Queuety (native)
 * Description:       Background jobs and workflows that survive crashes. It needs the queuety PHP extension.
 * Version:           0.2.0
 * Requires at least: 6.4
 * Requires PHP:      8.2
 * License:           GPL-2.0-or-later
 * Text Domain:       queuety
 */

declare(strict_types=1);

if ( ! defined( 'ABSPATH' ) ) {
	exit;
}

require_once __DIR__ . '/autoload.php';

Queuety\WordPress\Plugin::boot( __FILE__ );

<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Internal\Runtime;

/** Runs jobs from WP-Cron once a minute, for a site that has no worker. */
final class Cron {
	public const HOOK = 'queuety_cron_process';

	/** Other plugins' events wait behind this one, and WP-Cron's lock lasts a minute. */
	private const LONGEST_SECONDS = 20.0;

	public static function hook(): void {
		add_filter( 'cron_schedules', self::add_interval( ... ) );
		add_action( 'init', self::schedule( ... ) );
		add_action( self::HOOK, self::run( ... ), 10, 0 );
	}

	public static function unschedule(): void {
		wp_clear_scheduled_hook( self::HOOK );
	}

	/**
	 * @param array<string, array{interval: int, display: string}> $schedules
	 * @return array<string, array{interval: int, display: string}>
	 */
	private static function add_interval( array $schedules ): array {
		$display = did_action( 'init' ) ? __( 'Every minute', 'queuety' ) : 'Every minute';
		return $schedules + [ 'every_minute' => [ 'interval' => 60, 'display' => $display ] ];
	}

	/** WP-Cron's events are an autoloaded option, so asking costs no query. */
	private static function schedule(): void {
		if ( ! wp_installing() && false === wp_next_scheduled( self::HOOK ) ) {
			wp_schedule_event( time(), 'every_minute', self::HOOK );
		}
	}

	private static function run(): void {
		try {
			if ( Runtime::is_installed() ) {
				Runtime::drain( self::queues(), self::seconds() );
			}
		} catch ( \RuntimeException | \InvalidArgumentException $error ) {
			// Thrown on, it would keep every later event from running.
			error_log( 'Queuety: ' . $error->getMessage() );
		}
	}

	/** @return list<string> */
	public static function queues(): array {
		/** @var list<string>|string $others */
		$others = defined( 'QUEUETY_CRON_QUEUES' ) ? constant( 'QUEUETY_CRON_QUEUES' ) : [];
		$names  = explode( ',', implode( ',', (array) $others ) . ',default' );
		return array_values( array_diff( array_map( trim( ... ), $names ), [ '' ] ) );
	}

	/** Half of what the request has left, so that the last job to start can end. */
	private static function seconds(): float {
		$limit = (int) ini_get( 'max_execution_time' );
		$spent = microtime( true ) - $_SERVER['REQUEST_TIME_FLOAT'];

		return $limit > 0 ? min( self::LONGEST_SECONDS, max( 0.2, ( $limit - $spent ) / 2 ) ) : self::LONGEST_SECONDS;
	}
}

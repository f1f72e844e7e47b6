<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Internal\Runtime;

/**
 * Has workers run WordPress's cron events.
 *
 * The events stay in WordPress's own option, so every cron function works as ever and nothing is lost when this
 * is turned off. Each recurring event is mirrored by a schedule, which says when to look at that option.
 */
final class CronBridge {
	/** An autoloaded hash of what was last mirrored, so that a request which changes nothing runs no query. */
	private const MIRRORED = 'queuety_cron_mirror';

	private static bool $installed = false;

	public static function install(): void {
		self::$installed = true;
		add_filter( 'pre_get_ready_cron_jobs', [ self::class, 'leave_only_the_fallback' ] );
		add_action( 'update_option_cron', [ self::class, 'mirror' ], 10, 0 );
		add_action( 'add_option_cron', [ self::class, 'mirror' ], 10, 0 );
		self::mirror();
	}

	public static function uninstall(): void {
		self::$installed = false;
		remove_filter( 'pre_get_ready_cron_jobs', [ self::class, 'leave_only_the_fallback' ] );
		remove_action( 'update_option_cron', [ self::class, 'mirror' ] );
		remove_action( 'add_option_cron', [ self::class, 'mirror' ] );
		if ( false !== get_option( self::MIRRORED ) ) {
			Runtime::mirror_cron( [] );
			delete_option( self::MIRRORED );
		}
	}

	public static function is_installed(): bool {
		return self::$installed;
	}

	/**
	 * On a site with no worker, WP-Cron still runs Queuety's fallback, and that runs the rest.
	 *
	 * @return array<int, array<string, mixed>>
	 */
	public static function leave_only_the_fallback(): array {
		$ready = [];
		foreach ( CronEvents::all() as $event ) {
			if ( Cron::HOOK === $event['hook'] && $event['time'] <= time() ) {
				$ready[ $event['time'] ][ Cron::HOOK ][ $event['key'] ] = $event;
			}
		}
		return $ready;
	}

	public static function mirror( bool $even_if_unchanged = false ): void {
		$schedules = self::schedules();
		$hash      = md5( (string) wp_json_encode( $schedules ) );
		try {
			if ( $even_if_unchanged || get_option( self::MIRRORED ) !== $hash ) {
				Runtime::mirror_cron( $schedules );
				update_option( self::MIRRORED, $hash, true );
			}
		} catch ( \RuntimeException $error ) {
			// The event itself is stored, and the next request mirrors it.
			error_log( 'Queuety: ' . $error->getMessage() );
		}
	}

	/** @return list<array{suffix: string, interval: int, next_run: int, payload: array<string, string>}> */
	private static function schedules(): array {
		// One schedule serves all single events.
		$schedules = [ '' => [ 'suffix' => '', 'interval' => 60, 'next_run' => 0, 'payload' => [] ] ];
		foreach ( CronEvents::all() as $event ) {
			if ( Cron::HOOK === $event['hook'] ) {
				continue;
			}
			if ( false === $event['schedule'] ) {
				$schedules['']['next_run'] = $schedules['']['next_run'] ?: $event['time'];
				continue;
			}
			$plain  = [] === $event['args'] && 1 === preg_match( '/^[\x21-\x7e]{1,190}$/', $event['hook'] );
			$suffix = $plain ? "_{$event['hook']}" : '_' . substr( sanitize_key( $event['hook'] ), 0, 190 ) . '#' . md5( $event['hook'] . $event['key'] );

			$schedules[ $suffix ] ??= [
				'suffix'   => $suffix,
				'interval' => $event['interval'],
				'next_run' => $event['time'],
				'payload'  => [ 'wp_hook' => $event['hook'], 'key' => $event['key'] ],
			];
		}
		return array_values( array_filter( $schedules, static fn ( array $schedule ): bool => $schedule['next_run'] > 0 ) );
	}
}

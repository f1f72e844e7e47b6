<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Handler;
use Queuety\Queuety;

/** The job behind each schedule of the `CronBridge`. It runs what is due, as `wp-cron.php` would. */
final class CronEvents implements Handler {
	/** The handler of single events, and the group in which all events take turns. */
	private const NAME = '__queuety_cron';

	/** @return list<array{time: int, hook: string, key: string, schedule: string|false, interval: int, args: array<array-key, mixed>}> The soonest first. */
	public static function all(): array {
		$events = [];
		/** @var array<int, array<array-key, array<array-key, array{schedule: string|false, interval?: int, args: array<array-key, mixed>|scalar}>>> $stored */
		$stored = _get_cron_array();
		foreach ( $stored as $time => $hooks ) {
			foreach ( $hooks as $hook => $keys ) {
				foreach ( $keys as $key => $event ) {
					$events[] = [
						'time'     => (int) $time,
						'hook'     => (string) $hook,
						'key'      => (string) $key,
						'schedule' => $event['schedule'] ?: false,
						'interval' => (int) ( $event['interval'] ?? 0 ),
						'args'     => (array) $event['args'],
					];
				}
			}
		}
		return $events;
	}

	public function handle( array $payload ): void {
		if ( ! CronBridge::is_installed() ) {
			// No plugin asks for the replacement any more, so WP-Cron has the events again.
			CronBridge::uninstall();
			return;
		}
		add_filter( 'wp_doing_cron', [ self::class, 'is_running' ] );
		try {
			$this->run_next( $payload );
		} finally {
			remove_filter( 'wp_doing_cron', [ self::class, 'is_running' ] );
			// This also brings the schedule round again at once, if more is due.
			CronBridge::mirror( even_if_unchanged: true );
		}
	}

	/**
	 * One event to a job, so that each has its own time limit and its own entry in the log.
	 *
	 * @param array<array-key, mixed> $payload
	 */
	private function run_next( array $payload ): void {
		$until = (int) ( $payload['until'] ?? time() );
		$ours  = static fn ( array $event ): bool => (int) $event['time'] <= $until && Cron::HOOK !== $event['hook']
			&& ( isset( $payload['wp_hook'] ) ? [ 'wp_hook' => $event['hook'], 'key' => $event['key'] ] === $payload : false === $event['schedule'] );
		$due   = array_values( array_filter( self::all(), $ours ) );
		if ( [] === $due ) {
			return;
		}
		$event = $due[0];
		if ( false !== $event['schedule'] ) {
			wp_reschedule_event( $event['time'], $event['schedule'], $event['hook'], $event['args'] );
		} elseif ( count( $due ) > 1 ) {
			// Before this event runs, since it may exit. `until` keeps events that schedule themselves from making it endless.
			Queuety::dispatch( self::NAME, [ 'until' => $until ] )->concurrency_group( self::NAME, 1 )->max_attempts( 1 );
		}
		wp_unschedule_event( $event['time'], $event['hook'], $event['args'] );
		do_action_ref_array( $event['hook'], $event['args'] );
	}

	public static function is_running(): bool {
		return true;
	}

	public function config(): array {
		return [ 'group' => false ];
	}
}

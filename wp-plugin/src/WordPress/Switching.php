<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Internal\Runtime;
use Queuety\Internal\Conversion;
use Queuety\Queuety;

/** Switches a site over from the PHP plugin Queuety 0.22. */
final class Switching {
	/** The most rows that an activation converts by itself. */
	private const SMALL_ROWS = 20_000;

	/** No chunk begins later than this into an activation. */
	private const LONGEST_SECONDS = 10.0;

	private const CRON_PREFIX = '__queuety_cron_';

	public static function hook(): void {
		$notices = is_network_admin() ? 'network_admin_notices' : 'admin_notices';
		add_action( 'load-plugins.php', static fn (): bool => add_action( $notices, self::notice( ... ) ) );
	}

	/** Converts the sites that are small enough, for as long as the request can afford. The rest is left to the command. */
	public static function on_activation( bool $network_wide ): void {
		$limit    = (int) ini_get( 'max_execution_time' );
		$until    = microtime( true ) + ( $limit > 0 ? min( self::LONGEST_SECONDS, $limit / 3 ) : self::LONGEST_SECONDS );
		$has_time = static fn (): bool => microtime( true ) < $until;
		$wanted   = ! defined( 'QUEUETY_MIGRATE_ON_ACTIVATION' ) || filter_var( constant( 'QUEUETY_MIGRATE_ON_ACTIVATION' ), FILTER_VALIDATE_BOOL );

		foreach ( Network::each_site( $network_wide ) as $url ) {
			if ( ! $has_time() ) {
				self::warn( 'Not every site was looked at. `wp queuety migrate --network` converts those that have tables of Queuety 0.22.' );
				return;
			}
			try {
				if ( $wanted && Conversion::is_pending() && ! Conversion::is_larger_than( self::SMALL_ROWS ) ) {
					self::convert( $has_time );
				}
				foreach ( self::messages() as $message ) {
					self::warn( $network_wide ? "$url: $message" : $message );
				}
			} catch ( \RuntimeException $error ) {
				// The plugin must become active all the same, or its command could not finish the work.
				self::warn( $error->getMessage() );
			}
		}
	}

	/** @param callable(): bool $goes_on Asked between chunks. */
	public static function convert( callable $goes_on ): void {
		if ( Conversion::convert( $goes_on ) && Runtime::is_installed() ) {
			self::hand_back_cron_events();
		}
	}

	/** 0.22 kept WordPress's recurring events only as schedules of its own. Here they stay in WordPress's option. */
	private static function hand_back_cron_events(): void {
		/** @var array<array-key, array{interval: int}> $schedules */
		$schedules = wp_get_schedules();
		$intervals = array_map( static fn ( array $schedule ): string => "{$schedule['interval']} seconds", $schedules );
		foreach ( Queuety::scheduler()->list() as $schedule ) {
			$recurrence = array_search( $schedule->expression, $intervals, true );
			if ( ! str_starts_with( $schedule->handler, self::CRON_PREFIX ) || ! is_array( $schedule->payload['wp_args'] ?? null ) ) {
				continue;
			}
			$hook      = (string) $schedule->payload['wp_hook'];
			$arguments = array_values( $schedule->payload['wp_args'] );
			Queuety::scheduler()->remove( $schedule->handler );
			if ( false === $recurrence ) {
				self::warn( "The cron event $hook was not scheduled again, since no plugin defines an interval of $schedule->expression." );
			} elseif ( false === wp_next_scheduled( $hook, $arguments ) ) {
				wp_schedule_event( $schedule->next_run->getTimestamp(), (string) $recurrence, $hook, $arguments );
			}
		}
	}

	/** @return list<string> What the site's owner has yet to see to. */
	private static function messages(): array {
		if ( Conversion::is_pending() ) {
			return [ __( 'The tables of Queuety 0.22 must be converted before any job is dispatched or run. Run `wp queuety migrate`.', 'queuety' ) ];
		}
		$problems = count( Conversion::problems() );
		/* translators: %d: a number of rows. */
		$message = __( 'Rows of Queuety 0.22 that were not converted, or need a look: %d. `wp queuety migrate` lists them.', 'queuety' );
		return $problems > 0 ? [ sprintf( $message, $problems ) ] : [];
	}

	private static function notice(): void {
		try {
			$messages = self::messages();
		} catch ( \RuntimeException $error ) {
			$messages = [ $error->getMessage() ];
		}
		foreach ( $messages as $message ) {
			printf( '<div class="notice notice-warning"><p>%s</p></div>', esc_html( "Queuety: $message" ) );
		}
	}

	/** An activation must print nothing to a browser. The page that follows it has the notice. */
	private static function warn( string $message ): void {
		if ( class_exists( \WP_CLI::class, false ) ) {
			\WP_CLI::warning( $message );
		} else {
			error_log( "Queuety: $message" );
		}
	}
}

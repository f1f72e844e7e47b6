<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Health\Checks;

/** Numbers, times and data as plain text, in the site's language and zone. Times are in microseconds. */
final class Format {
	public const SECOND = 1_000_000;

	/** How far anything is counted. */
	public const MOST = 10_000;

	public static function count( int $count, ?int $counted_to = self::MOST ): string {
		return null !== $counted_to && $count > $counted_to ? number_format_i18n( $counted_to ) . '+' : number_format_i18n( $count );
	}

	public static function duration( int $micros ): string {
		$seconds = intdiv( max( 0, $micros ), self::SECOND );
		$minutes = intdiv( $seconds, 60 );
		$hours   = intdiv( $minutes, 60 );
		return match ( true ) {
			/* translators: %s: a number of milliseconds. */
			$seconds < 1 => sprintf( __( '%s ms', 'queuety' ), intdiv( max( 0, $micros ), 1000 ) ),
			/* translators: %s: a number of seconds. */
			$minutes < 1 => sprintf( __( '%s s', 'queuety' ), $seconds < 10 ? number_format_i18n( $micros / self::SECOND, 1 ) : $seconds ),
			/* translators: %s: a number of minutes. */
			$hours < 1 && 0 === $seconds % 60 => sprintf( __( '%s min', 'queuety' ), $minutes ),
			/* translators: 1: minutes, 2: seconds. */
			$hours < 1 => sprintf( __( '%1$s min %2$s s', 'queuety' ), $minutes, $seconds % 60 ),
			/* translators: 1: hours, 2: minutes. */
			$hours < 24 => sprintf( __( '%1$s h %2$s min', 'queuety' ), $hours, $minutes % 60 ),
			/* translators: 1: days, 2: hours. */
			default => sprintf( __( '%1$s d %2$s h', 'queuety' ), number_format_i18n( intdiv( $hours, 24 ) ), $hours % 24 ),
		};
	}

	/**
	 * The first few of a list, and how many more there are.
	 *
	 * @param list<int|string> $items
	 */
	public static function first_few( array $items, int $most ): string {
		$shown = implode( ', ', array_slice( $items, 0, $most ) );
		/* translators: 1: a list, 2: a number. */
		return count( $items ) > $most ? sprintf( __( '%1$s and %2$s more', 'queuety' ), $shown, number_format_i18n( count( $items ) - $most ) ) : $shown;
	}

	/** How far a time is from now. */
	public static function distance( int $time, int $now ): string {
		/* translators: %s: a duration. */
		return sprintf( $time > $now ? __( 'in %s', 'queuety' ) : __( '%s ago', 'queuety' ), self::rough_duration( abs( $time - $now ) ) );
	}

	/** For a distance to a time that is stored in whole seconds. */
	public static function rough_duration( int $micros ): string {
		/* translators: %s: a number of seconds. */
		return $micros < 10 * self::SECOND ? sprintf( __( '%s s', 'queuety' ), intdiv( max( 0, $micros ), self::SECOND ) ) : self::duration( $micros );
	}

	public static function time( int $time, ?string $format = null ): string {
		/* translators: A date and a time, see https://www.php.net/manual/datetime.format.php */
		return (string) wp_date( $format ?? __( 'M j, Y, H:i:s', 'queuety' ), intdiv( $time, self::SECOND ) );
	}

	public static function clock( int $time ): string {
		/* translators: A time of day, see https://www.php.net/manual/datetime.format.php */
		return self::time( $time, __( 'H:i:s', 'queuety' ) );
	}

	/** The public API's times are objects, or text in UTC. */
	public static function micros( \DateTimeInterface|string $time ): int {
		return ( is_string( $time ) ? (int) strtotime( "$time UTC" ) : $time->getTimestamp() ) * self::SECOND;
	}

	public static function json( mixed $value ): string {
		$flags = JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_PRESERVE_ZERO_FRACTION | JSON_INVALID_UTF8_SUBSTITUTE;
		return (string) json_encode( $value, $flags, 4096 );
	}

	public static function excerpt( string $text, int $letters ): string {
		$start = mb_substr( $text, 0, $letters );
		return $start === $text ? $text : "{$start}…";
	}

	/** @return array<string, string> The statuses of workflows, jobs, batches and machines. */
	public static function statuses(): array {
		return [
			'running'               => __( 'Running', 'queuety' ),
			'processing'            => __( 'Running', 'queuety' ),
			'pending'               => __( 'Pending', 'queuety' ),
			'waiting_for_signal'    => __( 'Waiting for a signal', 'queuety' ),
			'waiting_for_workflows' => __( 'Waiting for workflows', 'queuety' ),
			'waiting_event'         => __( 'Waiting for an event', 'queuety' ),
			'paused'                => __( 'Paused', 'queuety' ),
			'completed'             => __( 'Completed', 'queuety' ),
			'failed'                => __( 'Failed', 'queuety' ),
			'buried'                => __( 'Buried', 'queuety' ),
			'cancelled'             => __( 'Cancelled', 'queuety' ),
		];
	}

	/** Says that a workflow's clean-up is not done, and what will finish it. */
	public static function owed_clean_up( \Queuety\WorkflowState $flow ): string {
		$classes = $flow->owed_compensations ? ' (' . implode( ', ', $flow->owed_compensations ) . ')' : '';
		$next    = $flow->failed_compensations
			/* translators: %s: a command. */
			? sprintf( __( 'Some of it has failed. Retry that with "%s".', 'queuety' ), Checks::command( "workflow retry-compensations $flow->workflow_id" ) )
			: __( 'A worker will run it.', 'queuety' );
		/* translators: 1: a workflow's id, 2: classes in parentheses. */
		return sprintf( __( 'Clean-up of workflow %1$d is still owed%2$s.', 'queuety' ), $flow->workflow_id, $classes ) . " $next";
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Html;
use Queuety\Admin\Request;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/**
 * Completed and failed attempts over time, as stacked bars.
 *
 * @phpstan-import-type Period from Overview
 */
final class Chart {
	private const BARS = 60;

	/** Minutes shown, and so also the seconds of one bar. */
	private readonly int $range;
	/** @var list<Period> */
	private readonly array $periods;

	public function __construct() {
		$range         = Request::number( 'range' ) ?? 0;
		$this->range   = isset( self::ranges()[ $range ] ) ? $range : 60;
		$this->periods = Overview::activity( $this->range, self::BARS );
	}

	/** @return list<array{string, string, string}> Its totals, each with a label and a detail. */
	public function figures(): array {
		[ $completed, $failed ] = [ $this->total( 'completed' ), $this->total( 'failed' ) ];
		/* translators: %s: a percentage. */
		$share = sprintf( __( '%s%% of attempts', 'queuety' ), number_format_i18n( 100 * $failed / max( 1, $completed + $failed ), 1 ) );
		return [
			[ __( 'Completed', 'queuety' ), self::number( $completed, $this->is_estimated() ), self::ranges()[ $this->range ] ],
			[ __( 'Failed attempts', 'queuety' ), self::number( $failed, $this->is_estimated() ), $share ],
		];
	}

	public function html(): Html {
		$links = [];
		foreach ( self::ranges() as $range => $label ) {
			$links[] = Widgets::choice( Request::url( [ 'range' => $range ] ), $range === $this->range, $label );
		}
		$top   = self::round_up( max( [ 2, ...array_map( static fn ( array $period ): int => $period['completed'] + $period['failed'], $this->periods ) ] ) );
		$scale = array_map( static fn ( int $value ): Html => Html::tag( 'span', [], number_format_i18n( $value ) ), [ $top, intdiv( $top, 2 ), 0 ] );
		$bars  = array_map( fn ( array $period ): Html => $this->bar( $period, $top ), $this->periods );
		$times = [];
		foreach ( array_column( array_chunk( $this->periods, 12 ), 0 ) as $period ) {
			/* translators: An hour and a minute, see https://www.php.net/manual/datetime.format.php */
			$times[] = Html::tag( 'span', [], Format::time( $period['start'], __( 'H:i', 'queuety' ) ) );
		}
		$summary = self::describe( self::ranges()[ $this->range ], $this->total( 'completed' ), $this->total( 'failed' ), $this->is_estimated() );

		return Widgets::card(
			__( 'Throughput and failures', 'queuety' ),
			Html::tag( 'nav', [ 'class' => 'queuety-ranges', 'aria-label' => __( 'Period', 'queuety' ) ], ...$links ),
			Html::tag(
				'div',
				[ 'class' => 'queuety-chart', 'role' => 'img', 'aria-label' => $summary ],
				Html::tag( 'div', 'queuety-scale', ...$scale ),
				Html::tag( 'div', 'queuety-bars', ...$bars ),
				Html::tag( 'div', 'queuety-times', ...$times )
			),
			Html::tag(
				'p',
				'queuety-legend',
				Html::tag( 'span', 'is-running', __( 'Completed', 'queuety' ) ),
				Html::tag( 'span', 'is-failed', __( 'Failed', 'queuety' ) ),
				/* translators: %s: a duration. */
				sprintf( __( 'Attempts per %s.', 'queuety' ), Format::duration( $this->range * Format::SECOND ) ),
				$this->is_estimated() ? ' ' . __( 'Busy periods are estimated from a sample.', 'queuety' ) : null
			)
		);
	}

	/** @return array<int, string> */
	private static function ranges(): array {
		return [ 10 => __( 'Last 10 minutes', 'queuety' ), 60 => __( 'Last hour', 'queuety' ), 1440 => __( 'Last 24 hours', 'queuety' ) ];
	}

	/** @param Period $period */
	private function bar( array $period, int $top ): Html {
		$part = static fn ( int $count, string $status ): ?Html => 0 === $count
			? null
			: Html::tag( 'span', [ 'class' => "is-$status", 'style' => sprintf( 'height:%.2F%%', 100 * $count / $top ) ] );
		$tip  = self::describe( Format::clock( $period['start'] ), $period['completed'], $period['failed'], $period['estimated'] );
		return Html::tag( 'div', [ 'title' => $tip ], $part( $period['failed'], 'failed' ), $part( $period['completed'], 'running' ) );
	}

	private function total( string $outcome ): int {
		return array_sum( array_map( intval( ... ), array_column( $this->periods, $outcome ) ) );
	}

	private function is_estimated(): bool {
		return in_array( true, array_column( $this->periods, 'estimated' ), true );
	}

	private static function describe( string $when, int $completed, int $failed, bool $estimated ): string {
		/* translators: 1: a time or a period, 2 and 3: numbers of attempts. */
		$sentence = __( '%1$s: %2$s completed, %3$s failed', 'queuety' );
		return sprintf( $sentence, $when, self::number( $completed, $estimated ), self::number( $failed, $estimated ) );
	}

	private static function number( int $count, bool $estimated ): string {
		return ( $estimated ? '≈' : '' ) . number_format_i18n( $count );
	}

	/** To a number that is round, and whose half is too. */
	private static function round_up( int $value ): int {
		$step = 2 * (int) ( 10 ** max( 0, strlen( (string) intdiv( $value, 3 ) ) - 1 ) );
		return intdiv( $value + $step - 1, $step ) * $step;
	}
}

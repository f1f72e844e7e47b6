<?php

declare(strict_types=1);

namespace Queuety\Admin\Lists;

use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\Queuety;
use Queuety\Schedule;
use Queuety\WordPress\Format;

final class Schedules extends Table {
	public function __construct() {
		parent::__construct( 'schedules' );
	}

	protected function headings(): array {
		return [
			'name'  => __( 'Handler', 'queuety' ),
			'state' => __( 'Status', 'queuety' ),
			'rule'  => __( 'Repeats', 'queuety' ),
			'queue' => __( 'Queue', 'queuety' ),
			'last'  => __( 'Last run', 'queuety' ),
			'next'  => __( 'Next run', 'queuety' ),
		];
	}

	protected function rows(): array {
		$page        = Overview::schedules( $this->place(), self::PER_PAGE );
		$this->older = $page['older'];
		$all         = array_column( Queuety::scheduler()->list(), null, 'id' );
		$shown       = array_intersect_key( $all, array_flip( $page['rows'] ) );
		krsort( $shown );
		$now = Overview::now();
		return array_map( static fn ( Schedule $schedule ): array => self::cells( $schedule, $now ), array_values( $shown ) );
	}

	/** @return array<string, Html|string> */
	private static function cells( Schedule $schedule, int $now ): array {
		$jobs = Widgets::link( [ 'tab' => 'jobs', 's' => $schedule->handler ], Widgets::name( $schedule->handler, $schedule->id ) );
		return [
			'name'  => Html::join( $jobs, Widgets::detail( $schedule->name ) ),
			'state' => $schedule->enabled ? Widgets::badge( 'ok', __( 'Enabled', 'queuety' ) ) : Widgets::badge( 'paused', __( 'Disabled', 'queuety' ) ),
			'rule'  => Html::join( Html::tag( 'code', [], $schedule->expression ), Widgets::detail( $schedule->timezone ) ),
			'queue' => $schedule->queue,
			'last'  => Widgets::moment( null === $schedule->last_run ? null : Format::micros( $schedule->last_run ), $now ),
			'next'  => Widgets::moment( $schedule->enabled ? Format::micros( $schedule->next_run ) : null, $now ),
		];
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Admin\Lists;

use Queuety\Admin\Buttons;
use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;

final class Batches extends Table {
	public function __construct() {
		parent::__construct( 'batches' );
	}

	protected function headings(): array {
		return [
			'name'    => __( 'Batch', 'queuety' ),
			'state'   => __( 'Status', 'queuety' ),
			'step'    => __( 'Progress', 'queuety' ),
			'failed'  => __( 'Failed jobs', 'queuety' ),
			'started' => __( 'Started', 'queuety' ),
			'ended'   => __( 'Ended', 'queuety' ),
			'buttons' => __( 'Actions', 'queuety' ),
		];
	}

	protected function rows(): array {
		$page        = Overview::batches( $this->place(), self::PER_PAGE );
		$this->older = $page['older'];
		$now         = Overview::now();
		$rows        = [];
		foreach ( $page['rows'] as $batch ) {
			$name   = $batch['name'] ?? __( 'Batch', 'queuety' );
			$jobs   = [ 'tab' => 'jobs', 'batch' => $batch['id'] ];
			$ended  = $batch['total'] - $batch['pending'];
			$status = match ( true ) {
				$batch['cancelled']            => 'cancelled',
				null === $batch['finished_at'] => 'running',
				default                        => $batch['failed'] > 0 ? 'failed' : 'completed',
			};
			/* translators: 1: how many jobs have ended, 2: how many there are. */
			$progress = sprintf( __( '%1$s of %2$s jobs', 'queuety' ), number_format_i18n( $ended ), number_format_i18n( $batch['total'] ) );
			$rows[]   = [
				'cb'      => $this->checkbox( $batch['id'], "$name #{$batch['id']}" ),
				'name'    => Widgets::link( $jobs, Widgets::name( $name, $batch['id'] ) ),
				'state'   => Widgets::badge( $status ),
				'step'    => Html::join( Widgets::meter( $ended / max( 1, $batch['total'] ), $status ), Widgets::detail( $progress ) ),
				'failed'  => $batch['failed'] > 0 ? Widgets::link( $jobs + [ 'status' => 'buried' ], number_format_i18n( $batch['failed'] ) ) : '0',
				'started' => Widgets::moment( $batch['created_at'], $now ),
				'ended'   => Widgets::moment( $batch['finished_at'], $now ),
				'buttons' => 'running' === $status ? Buttons::button( 'batch:cancel', $batch['id'], "$name #{$batch['id']}" ) : null,
			];
		}
		return $rows;
	}

	protected function bulk(): array {
		return [ 'batch:cancel' ];
	}
}

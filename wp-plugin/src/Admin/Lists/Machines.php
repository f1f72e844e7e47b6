<?php

declare(strict_types=1);

namespace Queuety\Admin\Lists;

use Queuety\Admin\Html;
use Queuety\Admin\Request;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

final class Machines extends Table {
	public function __construct() {
		parent::__construct( 'machines' );
	}

	protected function headings(): array {
		return [
			'name'    => __( 'Machine', 'queuety' ),
			'state'   => __( 'Status', 'queuety' ),
			'current' => __( 'Current state', 'queuety' ),
			'started' => __( 'Started', 'queuety' ),
			'updated' => __( 'Updated', 'queuety' ),
		];
	}

	protected function rows(): array {
		$page        = Overview::machines( [ ...$this->place(), 'status' => Request::text( 'status' ) ], self::PER_PAGE );
		$this->older = $page['older'];
		$now         = Overview::now();
		$rows        = [];
		foreach ( $page['rows'] as $machine ) {
			$rows[] = [
				'name'    => Html::join( Widgets::title( 'machines', $machine['id'], $machine['name'] ), Widgets::error( $machine['error'] ) ),
				'state'   => Widgets::badge( $machine['status'] ),
				'current' => $machine['state_name'],
				'started' => Widgets::moment( $machine['started_at'], $now ),
				'updated' => Widgets::moment( $machine['updated_at'], $now ),
			];
		}
		return $rows;
	}

	protected function statuses(): array {
		return Overview::machine_counts( Format::MOST );
	}
}

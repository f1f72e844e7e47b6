<?php

declare(strict_types=1);

namespace Queuety\Admin\Lists;

use Queuety\Admin\Buttons;
use Queuety\Admin\Html;
use Queuety\Admin\Request;
use Queuety\Admin\Widgets;
use Queuety\Admin\WorkflowCells;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

final class Workflows extends Table {
	public function __construct() {
		parent::__construct( 'workflows' );
	}

	protected function headings(): array {
		return [
			'name'     => __( 'Workflow', 'queuety' ),
			'state'    => __( 'Status', 'queuety' ),
			'step'     => __( 'Step', 'queuety' ),
			'started'  => __( 'Started', 'queuety' ),
			'deadline' => __( 'Deadline', 'queuety' ),
			'buttons'  => __( 'Actions', 'queuety' ),
		];
	}

	protected function rows(): array {
		$page        = Overview::workflows( [ ...$this->place(), 'status' => Request::text( 'status' ) ], self::PER_PAGE );
		$this->older = $page['older'];
		$now         = Overview::now();
		$rows        = [];
		foreach ( $page['rows'] as $flow ) {
			$cells  = new WorkflowCells( $flow, $now );
			$rows[] = [
				'cb'       => $this->checkbox( $cells->target(), "{$flow['name']} #{$flow['id']}" ),
				'name'     => Html::join( $cells->title(), Widgets::error( $flow['error'] ) ?? Widgets::detail( $flow['key'] ) ),
				'state'    => $cells->status(),
				'step'     => $cells->progress(),
				'started'  => Widgets::moment( $flow['started_at'], $now ),
				'deadline' => $cells->deadline(),
				'buttons'  => $cells->buttons(),
			];
		}
		return $rows;
	}

	protected function bulk(): array {
		return array_values( array_filter( array_keys( Buttons::labels() ), static fn ( string $action ): bool => str_starts_with( $action, 'workflow:' ) ) );
	}

	protected function statuses(): array {
		return Overview::workflow_counts( Format::MOST );
	}

	protected function extra_tablenav( mixed $which ): void {
		if ( 'top' === $which && $this->has_items() ) {
			echo (string) Html::tag( 'div', 'alignleft actions', Buttons::extension_fields() );
		}
	}
}

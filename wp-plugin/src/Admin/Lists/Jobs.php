<?php

declare(strict_types=1);

namespace Queuety\Admin\Lists;

use Queuety\Admin\Html;
use Queuety\Admin\Request;
use Queuety\Admin\Screens\Job;
use Queuety\Admin\Widgets;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

final class Jobs extends Table {
	public function __construct() {
		parent::__construct( 'jobs' );
	}

	protected function headings(): array {
		return [
			'name'     => __( 'Job', 'queuety' ),
			'state'    => __( 'Status', 'queuety' ),
			'queue'    => __( 'Queue', 'queuety' ),
			'attempts' => __( 'Attempts', 'queuety' ),
			'owner'    => __( 'Workflow', 'queuety' ),
			'due'      => __( 'Due', 'queuety' ),
			'buttons'  => __( 'Actions', 'queuety' ),
		];
	}

	protected function rows(): array {
		$page        = Overview::jobs(
			[
				...$this->place(),
				'status'   => Request::text( 'status' ),
				'queue'    => Request::text( 'queue' ),
				'workflow' => Request::number( 'workflow' ),
				'batch'    => Request::number( 'batch' ),
			],
			self::PER_PAGE
		);
		$this->older = $page['older'];
		$now         = Overview::now();
		$rows        = [];
		foreach ( $page['rows'] as $job ) {
			$rows[] = [
				'cb'       => $this->checkbox( $job['id'], "{$job['handler']} #{$job['id']}" ),
				'name'     => Html::join( Widgets::title( 'jobs', $job['id'], $job['handler'] ), Widgets::error( $job['error'] ) ),
				'state'    => Widgets::badge( $job['status'] ),
				'queue'    => $job['queue'],
				'attempts' => "{$job['attempts']} / {$job['max_attempts']}",
				'owner'    => Widgets::link_to( 'workflows', $job['workflow_id'] ) ?? '—',
				'due'      => Widgets::moment( $job['available_at'], $now ),
				'buttons'  => Job::buttons( $job['id'], $job['status'], $job['available_at'] > $now, 'button-link' ),
			];
		}
		return $rows;
	}

	protected function bulk(): array {
		return [ 'job:retry', 'job:cancel' ];
	}

	protected function statuses(): array {
		$counts = Overview::job_counts( Format::MOST );
		// The counts are those of the whole table, which would mislead under a filter.
		$is_filtered = null !== ( Request::text( 'queue' ) ?? Request::text( 'workflow' ) ?? Request::text( 'batch' ) );
		return $is_filtered ? array_fill_keys( array_keys( array_filter( $counts ) ), null ) : $counts;
	}

	protected function filters(): Html {
		$names  = array_column( Overview::queues( 0 ), 'name', 'name' );
		$owners = [
			/* translators: %d: a workflow's id. */
			'workflow' => __( 'Only workflow #%d', 'queuety' ),
			/* translators: %d: a batch's id. */
			'batch'    => __( 'Only batch #%d', 'queuety' ),
		];
		$chips  = [];
		foreach ( $owners as $owner => $label ) {
			$id      = Request::number( $owner );
			$without = Request::url_with( [ $owner => null, 'before' => null ] );
			$link    = [ 'href' => $without, 'class' => 'button', 'title' => __( 'Remove this filter', 'queuety' ) ];
			$chips[] = null === $id ? null : Html::tag( 'a', $link, sprintf( $label, $id ), ' ×' );
		}
		$queues = Widgets::select( 'queue', __( 'Queue', 'queuety' ), [ '' => __( 'All queues', 'queuety' ) ] + $names, Request::text( 'queue' ) );
		return Html::join( Html::join( ...$chips ), $queues );
	}
}

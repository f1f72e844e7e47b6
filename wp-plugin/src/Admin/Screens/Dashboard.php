<?php

declare(strict_types=1);

namespace Queuety\Admin\Screens;

use Queuety\Admin\Buttons;
use Queuety\Admin\Html;
use Queuety\Admin\Widgets;
use Queuety\Admin\WorkflowCells;
use Queuety\Health\Finding;
use Queuety\Health\Severity;
use Queuety\Internal\Overview;
use Queuety\WordPress\Format;

/**
 * The first screen: is it healthy?
 *
 * @phpstan-import-type QueueRow from Overview
 * @phpstan-import-type WorkerRow from Overview
 */
final class Dashboard {
	private const ROWS = 6;

	/** @var list<QueueRow> */
	private readonly array $queues;
	/** @var list<WorkerRow> */
	private readonly array $workers;
	private readonly Chart $chart;
	private readonly int $now;

	private function __construct() {
		$this->queues  = Overview::queues( Format::MOST );
		$this->workers = Overview::workers();
		$this->chart   = new Chart();
		$this->now     = Overview::now();
	}

	/** @param array<string, list<Finding>> $checks */
	public static function html( array $checks ): Html {
		$verdict = self::verdict( array_merge( ...array_values( $checks ) ) );
		if ( ! isset( $checks['queues'] ) ) {
			return $verdict;
		}
		$screen = new self();
		return Html::join(
			$verdict,
			$screen->figures(),
			$screen->chart->html(),
			Html::tag( 'div', 'queuety-columns', $screen->queues(), $screen->workers(), $screen->deadlines(), $screen->latest() )
		);
	}

	/** @param list<Finding> $findings */
	private static function verdict( array $findings ): Html {
		$severity = Finding::worst( $findings );
		[ $icon, $title ] = match ( $severity ) {
			Severity::Ok      => [ 'yes-alt', __( 'Everything is running', 'queuety' ) ],
			Severity::Warning => [ 'info', __( 'Running, with warnings', 'queuety' ) ],
			Severity::Fault   => [ 'warning', __( 'Something needs your attention', 'queuety' ) ],
		};
		$lines = [];
		foreach ( $findings as $finding ) {
			if ( Severity::Ok !== $finding->severity ) {
				$lines[] = Html::tag( 'p', [], $finding->message, ' ', Html::tag( 'strong', [], $finding->fix ) );
			}
		}
		$lines = $lines ?: [ Html::tag( 'p', [], __( 'Every queue with due work has a worker, and no running workflow is overdue.', 'queuety' ) ) ];
		return Html::tag(
			'section',
			"queuety-verdict is-$severity->value",
			Html::tag( 'span', [ 'class' => "dashicons dashicons-$icon", 'aria-hidden' => 'true' ] ),
			Html::tag( 'div', [], Html::tag( 'h2', [], $title ), ...$lines )
		);
	}

	private function figures(): Html {
		$live    = array_filter( $this->workers, static fn ( array $worker ): bool => $worker['alive'] );
		$busy    = count( array_filter( array_column( $live, 'jobs' ) ) );
		$oldest  = min( [ $this->now, ...array_filter( array_column( $this->queues, 'due_since' ) ) ] );
		$due     = array_sum( array_column( $this->queues, 'due' ) );
		$flows   = Overview::workflow_counts( Format::MOST );
		$waiting = $flows['waiting_for_signal'] + $flows['waiting_for_workflows'] + $flows['paused'];
		$figures = [
			/* translators: %s: a number of workers. */
			[ __( 'Live workers', 'queuety' ), Format::count( count( $live ) ), sprintf( __( '%s busy', 'queuety' ), Format::count( $busy ) ) ],
			[
				__( 'Jobs due', 'queuety' ),
				Format::count( $due, $this->queues[0]['counted_to'] ?? null ),
				/* translators: %s: a duration. */
				0 === $due ? __( 'No backlog', 'queuety' ) : sprintf( __( 'Oldest wait %s', 'queuety' ), Format::duration( $this->now - $oldest ) ),
			],
			...$this->chart->figures(),
			[
				__( 'Running workflows', 'queuety' ),
				Format::count( $flows['running'] ),
				/* translators: %s: a number of workflows. */
				sprintf( __( '%s waiting or paused', 'queuety' ), Format::count( $waiting ) ),
			],
		];
		$tiles = [];
		foreach ( $figures as [ $label, $value, $detail ] ) {
			$tiles[] = Html::tag( 'div', 'queuety-card', Html::tag( 'dt', [], $label ), Html::tag( 'dd', [], $value, Widgets::detail( $detail ) ) );
		}
		return Html::tag( 'dl', 'queuety-figures', ...$tiles );
	}

	private function queues(): Html {
		$headings = [
			__( 'Queue', 'queuety' ),
			__( 'Workers', 'queuety' ),
			__( 'Due', 'queuety' ),
			__( 'Oldest wait', 'queuety' ),
			__( 'Later', 'queuety' ),
			__( 'Buried', 'queuety' ),
			__( 'Actions', 'queuety' ),
		];
		$table    = Widgets::table( $headings, array_map( $this->queue( ... ), $this->queues ), __( 'No job has been dispatched yet.', 'queuety' ) );
		return Widgets::card( __( 'Queues', 'queuety' ), Widgets::link( [ 'tab' => 'jobs' ], __( 'All jobs', 'queuety' ) ), Buttons::form( $table ) );
	}

	/**
	 * @param QueueRow $queue
	 * @return list<Html|string>
	 */
	private function queue( array $queue ): array {
		$jobs  = [ 'tab' => 'jobs', 'queue' => $queue['name'] ];
		$count = static fn ( int $count, string $status ): Html|string => 0 === $count
			? '0'
			: Widgets::link( $jobs + [ 'status' => $status ], Format::count( $count, $queue['counted_to'] ) );
		return [
			Html::join( Widgets::link( $jobs, Html::tag( 'strong', [], $queue['name'] ) ), ' ', $queue['paused'] ? Widgets::badge( 'paused' ) : null ),
			0 === $queue['workers'] && $queue['due'] > 0 ? Widgets::badge( 'fault', __( 'None', 'queuety' ) ) : Format::count( $queue['workers'] ),
			$count( $queue['due'], 'pending' ),
			null === $queue['due_since'] ? '—' : Format::duration( $this->now - $queue['due_since'] ),
			$count( $queue['later'], 'pending' ),
			$count( $queue['buried'], 'buried' ),
			Buttons::button( $queue['paused'] ? 'queue:resume' : 'queue:pause', $queue['name'], $queue['name'] ),
		];
	}

	private function workers(): Html {
		$rows = [];
		foreach ( $this->workers as $worker ) {
			$job    = $worker['jobs'][0] ?? null;
			$rows[] = [
				Html::tag( 'strong', [], "{$worker['host']}:{$worker['pid']}" ),
				implode( ', ', $worker['queues'] ),
				Format::rough_duration( $this->now - $worker['started_at'] ),
				match ( true ) {
					! $worker['alive'] => Widgets::badge( 'fault', __( 'Lost', 'queuety' ) ),
					null === $job      => Widgets::badge( 'idle', __( 'Idle', 'queuety' ) ),
					default            => Html::join(
						Widgets::link( [ 'tab' => 'jobs', 'id' => $job['id'] ], $job['handler'] ),
						' ',
						Html::tag( 'span', 'queuety-id', Format::rough_duration( $this->now - $job['since'] ) )
					),
				},
			];
		}
		$headings = [ __( 'Process', 'queuety' ), __( 'Queues', 'queuety' ), __( 'Up for', 'queuety' ), __( 'Running', 'queuety' ) ];
		return Widgets::card( __( 'Workers', 'queuety' ), null, Widgets::table( $headings, $rows, __( 'No worker is running.', 'queuety' ) ) );
	}

	private function deadlines(): Html {
		$rows = [];
		foreach ( Overview::near_deadline( self::ROWS ) as $flow ) {
			$cells  = new WorkflowCells( $flow, $this->now );
			$rows[] = [ $cells->title(), $cells->status(), $cells->deadline() ];
		}
		$headings = [ __( 'Workflow', 'queuety' ), __( 'Status', 'queuety' ), __( 'Deadline', 'queuety' ) ];
		$table    = Widgets::table( $headings, $rows, __( 'No unfinished workflow has a deadline.', 'queuety' ) );
		return Widgets::card( __( 'Nearest their deadline', 'queuety' ), null, $table );
	}

	private function latest(): Html {
		$rows = [];
		foreach ( Overview::workflows( [ 'search' => null ], self::ROWS )['rows'] as $flow ) {
			$cells  = new WorkflowCells( $flow, $this->now );
			$rows[] = [ $cells->title(), $cells->status(), $cells->progress() ];
		}
		return Widgets::card(
			__( 'Latest workflows', 'queuety' ),
			Widgets::link( [ 'tab' => 'workflows' ], __( 'All workflows', 'queuety' ) ),
			Widgets::table(
				[ __( 'Workflow', 'queuety' ), __( 'Status', 'queuety' ), __( 'Step', 'queuety' ) ],
				$rows,
				__( 'No workflow has been dispatched yet.', 'queuety' )
			)
		);
	}
}

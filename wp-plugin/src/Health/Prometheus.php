<?php

declare(strict_types=1);

namespace Queuety\Health;

use Queuety\Internal\Overview;
use Queuety\Queuety;
use Queuety\WordPress\Format;

/** The metrics in Prometheus's text format. All are gauges, since retention makes even totals fall. */
final class Prometheus {
	/** @var array<string, list<string>> The lines of each metric, which must stay together. */
	private array $metrics = [];

	public static function text( int $minutes ): string {
		$page = new self();
		$page->add_handlers( $minutes );
		$page->add_queues();
		$page->add( 'workers', 'Live workers.', count( array_filter( array_column( Overview::workers(), 'alive' ) ) ) );
		foreach ( Overview::workflow_counts( null ) as $status => $count ) {
			$page->add( 'workflows', 'Stored workflows.', $count, [ 'status' => $status ] );
		}
		$page->add( 'workflows_overdue', 'Workflows that still run after their deadline.', Overview::overdue( null ) );
		return implode( "\n", array_merge( ...array_values( $page->metrics ) ) );
	}

	private function add_handlers( int $minutes ): void {
		$window = "in the last $minutes minutes";
		foreach ( Queuety::metrics()->handler_stats( $minutes ) as $stats ) {
			$labels = [ 'handler' => $stats['handler'] ];
			$this->add( 'handler_completed', "Attempts that completed $window.", $stats['completed'], $labels );
			$this->add( 'handler_failed', "Attempts that failed $window.", $stats['failed'], $labels );
			$this->add( 'handler_error_ratio', "The share of attempts that failed $window.", $stats['error_rate'], $labels );
			$this->add( 'handler_avg_seconds', "The mean duration of attempts that completed $window.", round( $stats['avg_ms'] / 1000, 5 ), $labels );
			$this->add( 'handler_p95_seconds', "The 95th percentile of durations $window.", $stats['p95_ms'] / 1000, $labels );
		}
	}

	private function add_queues(): void {
		$queues = Overview::queues( null );
		$now    = Overview::now();
		foreach ( $queues as $queue ) {
			$labels = [ 'queue' => $queue['name'] ];
			foreach ( [ 'due', 'later', 'running', 'buried' ] as $state ) {
				$this->add( 'queue_jobs', 'Jobs that have not completed.', $queue[ $state ], $labels + [ 'state' => $state ] );
			}
			$waited = round( ( $now - ( $queue['due_since'] ?? $now ) ) / Format::SECOND, 3 );
			$this->add( 'queue_oldest_wait_seconds', 'How long the oldest due job has been due.', $waited, $labels );
			$this->add( 'queue_workers', 'Live workers that serve the queue.', $queue['workers'], $labels );
			$this->add( 'queue_paused', 'Whether the queue is paused.', (int) $queue['paused'], $labels );
		}
	}

	/** @param array<string, string> $labels */
	private function add( string $name, string $help, int|float $value, array $labels = [] ): void {
		$pairs = [];
		foreach ( $labels as $label => $text ) {
			$pairs[] = "$label=\"" . addcslashes( $text, "\\\"\n" ) . '"';
		}
		$this->metrics[ $name ] ??= [ "# HELP queuety_$name $help", "# TYPE queuety_$name gauge" ];
		$this->metrics[ $name ][] = "queuety_$name" . ( $pairs ? '{' . implode( ',', $pairs ) . '}' : '' ) . " $value";
	}
}

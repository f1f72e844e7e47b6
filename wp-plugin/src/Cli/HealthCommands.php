<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Health\Checks;
use Queuety\Health\Prometheus;
use Queuety\Health\Severity;
use Queuety\Internal\Overview;
use Queuety\Queuety;
use Queuety\WordPress\Format;

final class HealthCommands {
	private const MARKS = [ 'ok' => '%GOK%n      ', 'warning' => '%YWARNING%n ', 'fault' => '%RFAULT%n   ' ];

	/**
	 * Checks the installation and the queues, and exits with 1 on a fault.
	 *
	 * ## OPTIONS
	 *
	 * [--format=<format>]
	 * : table, json, csv or yaml.
	 */
	public function doctor( Input $input ): void {
		$rows = [];
		foreach ( Checks::run() as $check => $findings ) {
			foreach ( $findings as $finding ) {
				$rows[] = [ 'check' => $check, 'status' => $finding->severity->value, 'message' => $finding->message, 'fix' => $finding->fix ];
			}
		}
		if ( 'table' === $input->format() ) {
			// A table would break the commands in a fix over several lines.
			foreach ( $rows as [ 'status' => $status, 'message' => $message, 'fix' => $fix ] ) {
				\WP_CLI::line( \WP_CLI::colorize( self::MARKS[ $status ] ) . Output::plain( $message . ( '' === $fix ? '' : "\n        Fix: $fix" ) ) );
			}
		} else {
			Output::rows( $input->format(), $rows, [ 'check', 'status', 'message', 'fix' ] );
		}
		$faults = count( array_keys( array_column( $rows, 'status' ), Severity::Fault->value, true ) );
		if ( $faults > 0 ) {
			throw new \RuntimeException( 1 === $faults ? 'Found 1 fault.' : "Found $faults faults." );
		}
	}

	/**
	 * Lists the workers, and what each runs.
	 *
	 * ## OPTIONS
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml or count.
	 */
	public function workers( Input $input ): void {
		$time = static fn ( ?int $micros ): ?string => null === $micros ? null : gmdate( 'Y-m-d H:i:s', intdiv( $micros, Format::SECOND ) );
		$rows = [];
		foreach ( Overview::workers() as $worker ) {
			$job    = $worker['jobs'][0] ?? null;
			$rows[] = [
				'id'          => $worker['id'],
				'host'        => $worker['host'],
				'pid'         => $worker['pid'],
				'queues'      => implode( ',', $worker['queues'] ),
				'status'      => $worker['alive'] ? ( null === $job ? 'idle' : 'busy' ) : 'lost',
				'started_at'  => $time( $worker['started_at'] ),
				'claimed'     => count( $worker['jobs'] ),
				'job_id'      => $job['id'] ?? null,
				'handler'     => $job['handler'] ?? null,
				'workflow_id' => $job['workflow_id'] ?? null,
				'since'       => $time( $job['since'] ?? null ),
			];
		}
		$columns = [ 'id', 'host', 'pid', 'queues', 'status', 'started_at', 'claimed', 'job_id', 'handler', 'workflow_id', 'since' ];
		Output::rows( $input->format(), $rows, $columns );
	}

	/**
	 * Shows how each handler has fared.
	 *
	 * ## OPTIONS
	 *
	 * [--minutes=<minutes>]
	 * : How far back to look. By default 60.
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml, or prometheus, which adds the queues, workers and workflows.
	 */
	public function metrics( Input $input ): void {
		$minutes = $input->number( 'minutes', 1 ) ?? 60;
		if ( 'prometheus' === $input->format() ) {
			\WP_CLI::line( Output::plain( Prometheus::text( $minutes ) ) );
			return;
		}
		Output::rows( $input->format(), Queuety::metrics()->handler_stats( $minutes ), [ 'handler', 'completed', 'failed', 'avg_ms', 'p95_ms', 'error_rate' ] );
	}
}

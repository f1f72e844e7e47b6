<?php

declare(strict_types=1);

namespace QueuetyBench;

use Closure;
use QueuetyBench\Workloads\OneWorkflow;
use QueuetyTests\Support\Database;

/**
 * What the database allows: the least that a piece of work must write, in one round trip and one commit. It has none of
 * the checks and locks that make the work safe beside other processes.
 */
final class BareSql {
	private const NEW_JOB = "INSERT INTO {jobs} (queue, handler, kind, status, priority, lane, attempts, max_attempts, grouped,
		workflow_id, visit, available_at, created_at, reserved_at) VALUES ('default', 'step', 'step', '%s', 0, 3, 0, 3, 0, %d, %d, NOW(6), NOW(), NOW())";

	public function __construct( private readonly Contender $native ) {}

	public function commits( int $count ): float {
		return $this->rate( $count, '{commit_receipts} WHERE nonce = 0', static fn ( int $n ): string => "INSERT INTO {commit_receipts} VALUES ($n, 0, 0)" );
	}

	/** A workflow and its first job. */
	public function dispatches( int $count ): float {
		$sql = static fn ( int $n ): string => "BEGIN; INSERT INTO {workflows} (name, status, current_step, total_steps, visit, definition_hash,
			started_at, state_version, state) VALUES ('bare', 'running', 0, 5, 1, REPEAT('a', 64), NOW(), 1, '{ \"n\": $n }');"
			. sprintf( self::NEW_JOB, 'pending', $n + 1, 1 ) . '; COMMIT';
		return $this->rate( $count, "{workflows} WHERE name = 'bare'", $sql );
	}

	/** A job completed, its log row, the workflow's new state and its next job. */
	public function steps( int $count ): float {
		$sql = static fn ( int $n ): string => "BEGIN; UPDATE {jobs} SET status = 'completed', completed_at = NOW() WHERE id = $n;
			INSERT INTO {logs} (event, workflow_id, step_index, job_id, handler, queue, created_at, output)
			VALUES ('completed', 1, $n, $n, 'step', 'default', NOW(6), '{ \"count\": $n }');
			UPDATE {workflows} SET current_step = $n, visit = $n + 1, state_version = $n + 1, state = '{ \"count\": $n }' WHERE id = 1;"
			. sprintf( self::NEW_JOB, 'processing', 1, $n + 1 ) . '; COMMIT';
		return $this->rate( $count, "{jobs} WHERE status = 'completed'", $sql );
	}

	/**
	 * @param string               $counted A table, and a condition that one more row meets after each script.
	 * @param Closure(int): string $script
	 */
	private function rate( int $count, string $counted, Closure $script ): float {
		return $this->native->afresh(
			function ( Database $db ) use ( $count, $counted, $script ): float {
				$this->native->site->evaluate( '( new $class() )->dispatch( 1 );', [ 'class' => OneWorkflow::class ] );
				// This connects, which is not to be timed.
				$db->run( 'DO 0' );
				$start = hrtime( true );
				for ( $n = 1; $n <= $count; $n++ ) {
					$db->run_together( $script( $n ) );
				}
				$seconds = ( hrtime( true ) - $start ) / 1e9;
				Check::same( $count, $db->value( "SELECT COUNT(*) FROM $counted" ), 'number of rows' );
				return $count / $seconds;
			}
		);
	}
}

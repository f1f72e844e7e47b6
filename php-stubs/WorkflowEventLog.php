<?php

declare(strict_types=1);

namespace Queuety;

/** The history of workflows. */
final class WorkflowEventLog {
	private function __construct() {}

	/**
	 * Its events, the oldest first.
	 *
	 * @return list<array<string, mixed>>
	 */
	public function get_timeline( int $workflow_id, ?int $limit = 100, int $offset = 0 ): array {}

	/**
	 * Its events with its jobs, log and all else that is stored about it.
	 *
	 * @return array<string, mixed>
	 */
	public function get_trace( int $workflow_id ): array {}

	/**
	 * The public state after that step, if history has it.
	 *
	 * @return array<array-key, mixed>|null
	 */
	public function get_state_at_step( int $workflow_id, int $step_index ): ?array {}

	/** Forgets older events, and returns how many. */
	public function prune( int $older_than_days ): int {}
}

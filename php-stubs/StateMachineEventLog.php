<?php

declare(strict_types=1);

namespace Queuety;

/** The history of state machines. */
final class StateMachineEventLog {
	private function __construct() {}

	/**
	 * Its events, the oldest first.
	 *
	 * @return list<array<string, mixed>>
	 */
	public function get_timeline( int $machine_id, ?int $limit = 100, int $offset = 0 ): array {}

	/**
	 * Its events with its jobs, log and all else that is stored about it.
	 *
	 * @return array<string, mixed>
	 */
	public function get_trace( int $machine_id ): array {}

	/**
	 * The public state after that event, if history has it.
	 *
	 * @return array<array-key, mixed>|null
	 */
	public function get_state_at_event( int $machine_id, int $event_id ): ?array {}

	/** Forgets older events, and returns how many. */
	public function prune( int $older_than_days ): int {}
}

<?php

declare(strict_types=1);

namespace Queuety;

/** Progress reports from a running job. A live worker keeps its job without them. */
final class Heartbeat {
	private function __construct() {}

	/**
	 * Stores `$progress` in the job's `heartbeat_data`. Outside a job it does nothing.
	 *
	 * @param array<array-key, mixed> $progress
	 */
	public static function beat( array $progress = [] ): void {}

	/** Null outside a job. */
	public static function current_job_id(): ?int {}
}

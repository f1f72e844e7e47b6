<?php

declare(strict_types=1);

namespace Queuety;

/** Steers batches. */
final class BatchManager {
	private function __construct() {}

	/** Buries its queued jobs, and runs its `finally` before it returns. A finished batch stays as it is. */
	public function cancel( int $batch_id ): void {}

	/** Deletes batches that finished more than so many days ago, and returns how many. */
	public function prune( int $days ): int {}
}

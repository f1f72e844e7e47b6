<?php

declare(strict_types=1);

namespace Queuety;

/** How handlers have fared. */
final class Metrics {
	private function __construct() {}

	/**
	 * Each handler's attempts in the last minutes. The durations are those of the attempts that completed, and
	 * `error_rate` runs from 0 to 1.
	 *
	 * @return list<array{handler: string, completed: int, failed: int, avg_ms: float, p95_ms: float, error_rate: float}>
	 */
	public function handler_stats( int $minutes = 60 ): array {}
}

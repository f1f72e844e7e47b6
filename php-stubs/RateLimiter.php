<?php

declare(strict_types=1);

namespace Queuety;

/** Rate limits by handler. */
final class RateLimiter {
	private function __construct() {}

	/** Holds for the jobs that this request dispatches or runs. */
	public function register( string $handler, int $max_executions, int $window_seconds ): void {}

	/** Whether a job of this handler could start now. */
	public function is_allowed( string $handler ): bool {}
}

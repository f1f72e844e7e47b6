<?php

declare(strict_types=1);

namespace Queuety;

/** A workflow step. Any class with such a `handle()` will do. */
interface Step {
	/**
	 * Returns the keys to merge into the state.
	 *
	 * @param array<array-key, mixed> $state
	 * @return array<array-key, mixed>
	 */
	public function handle( array $state ): array;

	/**
	 * Options such as `queue`, `max_attempts`, `backoff`, `timeout` and `group`.
	 *
	 * @return array<string, mixed>
	 */
	public function config(): array;
}

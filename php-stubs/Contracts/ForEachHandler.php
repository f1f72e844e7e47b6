<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Handles one item of a `for_each()`. */
interface ForEachHandler {
	/**
	 * Returns this item's result.
	 *
	 * @param array<array-key, mixed> $state
	 * @return array<array-key, mixed>
	 */
	public function handle_item( array $state, mixed $item, int $index ): array;

	/**
	 * Options such as `queue`, `max_attempts`, `backoff`, `timeout` and `group`.
	 *
	 * @return array<string, mixed>
	 */
	public function config(): array;
}

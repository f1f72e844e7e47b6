<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Sums up the results of a `for_each()`. */
interface ForEachReducer {
	/**
	 * Returns the keys to merge into the state.
	 *
	 * @param array<array-key, mixed> $state
	 * @param array<string, mixed> $for_each
	 * @return array<array-key, mixed>
	 */
	public function reduce( array $state, array $for_each ): array;
}

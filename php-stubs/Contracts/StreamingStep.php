<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** A step whose output comes in chunks. Each is stored before the next is asked for. */
interface StreamingStep {
	/**
	 * Yields strings. After a failed attempt, `$existing_chunks` holds those that are stored.
	 *
	 * @param array<array-key, mixed> $state
	 * @param list<string> $existing_chunks
	 * @return \Generator<mixed, string>
	 */
	public function stream( array $state, array $existing_chunks = [] ): \Generator;

	/**
	 * Returns what is merged into the state.
	 *
	 * @param list<string> $chunks
	 * @param array<array-key, mixed> $state
	 * @return array<array-key, mixed>
	 */
	public function on_complete( array $chunks, array $state ): array;

	/**
	 * Options such as `queue`, `max_attempts`, `backoff`, `timeout` and `group`.
	 *
	 * @return array<string, mixed>
	 */
	public function config(): array;
}

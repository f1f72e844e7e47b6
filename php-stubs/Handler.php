<?php

declare(strict_types=1);

namespace Queuety;

/** A job handler that is dispatched by name. */
interface Handler {
	/** @param array<array-key, mixed> $payload */
	public function handle( array $payload ): void;

	/**
	 * Options such as `queue`, `max_attempts`, `backoff`, `timeout` and `group`.
	 *
	 * @return array<string, mixed>
	 */
	public function config(): array;
}

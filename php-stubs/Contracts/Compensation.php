<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Undoes a step. */
interface Compensation {
	/**
	 * Gets the public state as that step left it.
	 *
	 * @param array<array-key, mixed> $state
	 */
	public function handle( array $state ): void;
}

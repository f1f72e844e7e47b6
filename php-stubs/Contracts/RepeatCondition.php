<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Decides a repeat. */
interface RepeatCondition {
	/**
	 * Gets the public state.
	 *
	 * @param array<array-key, mixed> $state
	 */
	public function matches( array $state ): bool;
}

<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Decides whether a transition is taken. An optional fourth parameter gets the guard's own payload. */
interface StateGuard {
	/**
	 * @param array<array-key, mixed> $state
	 * @param array<array-key, mixed> $event_payload
	 */
	public function allows( array $state, array $event_payload, string $event ): bool;
}

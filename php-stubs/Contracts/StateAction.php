<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Runs as a job when a machine enters a state. An optional fourth parameter gets the action's own payload. */
interface StateAction {
	/**
	 * Returns the name of an event, or changes to the state with an optional `_event` and `_event_payload`.
	 *
	 * @param array<array-key, mixed> $state
	 * @param array<array-key, mixed> $event_payload
	 * @return array<array-key, mixed>|string
	 */
	public function handle( array $state, ?string $event = null, array $event_payload = [] ): array|string;
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Machines\Handlers;

use Queuety\Contracts\StateAction;
use Queuety\Contracts\StateGuard;

/** An action and a guard that take the optional fourth parameter: the payload of their definition. */
final class Configured implements StateAction, StateGuard {
	public function handle( array $state, ?string $event = null, array $event_payload = [], array $payload = [] ): array|string {
		return $payload;
	}

	public function allows( array $state, array $event_payload, string $event, array $payload = [] ): bool {
		return $state['total'] >= $payload['at_least'];
	}
}

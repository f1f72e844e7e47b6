<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Contracts\StateGuard;

final class IsPaid implements StateGuard {
	public function allows( array $state, array $event_payload, string $event ): bool {
		return $event_payload['paid'] === $state['price'];
	}
}

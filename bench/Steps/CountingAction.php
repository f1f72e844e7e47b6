<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Contracts\StateAction;

final class CountingAction implements StateAction {
	public function handle( array $state, ?string $event = null, array $event_payload = [], array $payload = [] ): array {
		return [ 'count' => $state['count'] + 1, '_event' => $state['count'] + 1 < $state['until'] ? 'more' : 'enough' ];
	}
}

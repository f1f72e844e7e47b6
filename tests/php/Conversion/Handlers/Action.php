<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use Queuety\Contracts\StateAction;
use QueuetyTests\Support\Journal;

final class Action implements StateAction {
	public function handle( array $state, ?string $event = null, array $event_payload = [], array $payload = [] ): array|string {
		Journal::record( $state['scene'], "$event {$event_payload['sum']}" );
		return 'charged';
	}
}

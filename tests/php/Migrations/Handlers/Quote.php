<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Contracts\StateAction;
use QueuetyTests\Support\Journal;

final class Quote implements StateAction {
	public function handle( array $state, ?string $event = null, array $event_payload = [] ): array {
		Journal::record( $state['case'], "quote on $event" );
		return [ 'price' => 3 * $event_payload['boxes'], '_event' => 'quoted' ];
	}
}

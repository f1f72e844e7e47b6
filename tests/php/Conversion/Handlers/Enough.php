<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use Queuety\Contracts\RepeatCondition;
use QueuetyTests\Support\Journal;

final class Enough implements RepeatCondition {
	public function matches( array $state, array $payload = [] ): bool {
		Journal::record( $state['scene'], "enough? $state[a]" );
		return $state['a'] >= ( $payload['rounds'] ?? 3 );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use QueuetyTests\Support\Journal;

final class HasPickedThree {
	public function matches( array $state ): bool {
		Journal::record( $state['case'], "picked {$state['pick']}?" );
		return 3 === $state['pick'];
	}
}

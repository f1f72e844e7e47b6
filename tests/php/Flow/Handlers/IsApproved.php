<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use Queuety\Contracts\RepeatCondition;
use QueuetyTests\Support\Journal;

final class IsApproved implements RepeatCondition {
	public function matches( array $state ): bool {
		Journal::record( 'IsApproved', $state );
		return 'approved' === $state['decision']['outcome'];
	}
}

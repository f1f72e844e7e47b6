<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use Queuety\Contracts\Compensation;
use QueuetyTests\Support\Journal;

final class Undo implements Compensation {
	public function handle( array $state ): void {
		Journal::record( $state['scene'], 'undo ' . array_key_last( $state ) );
	}
}

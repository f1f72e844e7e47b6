<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use QueuetyTests\Support\Journal;

/** For cancels, deadlines and warnings. */
final class Alert {
	public function handle( array $state ): void {
		Journal::record( $state['case'], 'alert' );
	}
}

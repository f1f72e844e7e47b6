<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use QueuetyTests\Support\Journal;

/** Records the newest key of the state that it gets, which tells the step that it undoes. */
final class Undo {
	public function handle( array $state ): void {
		Journal::record( $state['case'], 'undo ' . array_key_last( $state ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use DomainException;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** Waits at a gate named after its process id, and throws if the gate `throw-<id>` is open too. */
final class GatedPerProcess extends Recorder {
	protected function act( array $state ): array {
		Gate::pass( (string) getmypid() );
		Journal::record( 'GatedPerProcess.done' );
		return Gate::is_open( 'throw-' . getmypid() ) ? throw new DomainException( 'boom' ) : [ 'gated_by' => getmypid() ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** Waits at the gate that `gate` names, or the main one. A gate of false lets it through. */
final class Gated extends Recorder {
	protected function act( array $state ): array {
		$gate = $state['gate'] ?? 'main';
		if ( false !== $gate ) {
			Gate::pass( $gate );
			Journal::record( 'Gated.done' );
		}
		return [ 'gated_by' => getmypid() ];
	}
}

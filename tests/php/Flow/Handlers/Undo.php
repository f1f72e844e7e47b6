<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use DomainException;
use Queuety\Contracts\Compensation;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use ReflectionClass;

/** Records its state under its short class name. That name under `undo_throws` makes it throw, and under `undo_waits` wait at the gate `undo`. */
class Undo implements Compensation {
	public function handle( array $state ): void {
		$name = ( new ReflectionClass( $this ) )->getShortName();
		Journal::record( $name, $state );
		if ( ( $state['undo_throws'] ?? null ) === $name ) {
			throw new DomainException( 'the refund was refused' );
		}
		if ( ( $state['undo_waits'] ?? null ) === $name ) {
			Gate::pass( 'undo' );
		}
	}
}

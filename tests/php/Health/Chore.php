<?php

declare(strict_types=1);

namespace QueuetyTests\Health;

use DomainException;
use Queuety\Handler;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** With `waits` it waits at the main gate. With `fails` it throws until the gate `fixed` is open. */
final class Chore implements Handler {
	public function handle( array $payload ): void {
		Journal::record( 'Chore' );
		if ( isset( $payload['waits'] ) ) {
			Gate::pass();
		}
		if ( isset( $payload['fails'] ) && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'boom' );
		}
	}

	public function config(): array {
		return [];
	}
}

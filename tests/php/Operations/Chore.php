<?php

declare(strict_types=1);

namespace QueuetyTests\Operations;

use DomainException;
use Queuety\Handler;
use QueuetyTests\Support\Journal;

/** A job outside any workflow. With `fails` it throws. */
final class Chore implements Handler {
	public function handle( array $payload ): void {
		Journal::record( 'Chore' );
		if ( isset( $payload['fails'] ) ) {
			throw new DomainException( 'boom' );
		}
	}

	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}
}

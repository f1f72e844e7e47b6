<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use DomainException;
use Queuety\Handler;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class Task implements Handler {
	public function handle( array $payload ): void {
		if ( 'bad' === $payload['name'] && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'bad task' );
		}
		Journal::record( $payload['scene'], implode( ' ', array_slice( $payload, 1 ) ) );
	}

	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}
}

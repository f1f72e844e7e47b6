<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use DomainException;
use Queuety\Handler;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/**
 * Records its payload as `run`, does what the payload says, and records `done`.
 * Its keys: `gate` to wait at, `ms` to sleep, `spin`, `exit`, and `throw` with a message, until the gate `mended` opens.
 */
class Task implements Handler {
	public function handle( array $payload ): void {
		Journal::record( 'run', $payload );
		isset( $payload['gate'] ) && Gate::pass( $payload['gate'] );
		usleep( 1000 * ( $payload['ms'] ?? 0 ) );
		while ( $payload['spin'] ?? false ) {
			continue;
		}
		isset( $payload['exit'] ) && exit( 0 );
		if ( isset( $payload['throw'] ) && ! Gate::is_open( 'mended' ) ) {
			throw new DomainException( $payload['throw'] );
		}
		Journal::record( 'done', $payload );
	}

	public function config(): array {
		return [];
	}
}

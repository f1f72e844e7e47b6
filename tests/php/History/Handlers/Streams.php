<?php

declare(strict_types=1);

namespace QueuetyTests\History\Handlers;

use DomainException;
use Generator;
use Queuety\Contracts\StreamingStep;
use Queuety\Heartbeat;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/**
 * Yields those of `parts` that are not saved yet. The part `throw` throws and `die` kills the process, both until the gate
 * `fixed` is open, and `wait` waits at the main gate.
 */
final class Streams implements StreamingStep {
	public function stream( array $state, array $existing_chunks = [] ): Generator {
		Journal::record( 'job', Heartbeat::current_job_id() );
		Journal::record( 'stream', $existing_chunks );
		foreach ( array_slice( $state['parts'], count( $existing_chunks ) ) as $part ) {
			match ( Gate::is_open( 'fixed' ) ? null : $part ) {
				'throw' => throw new DomainException( 'the stream broke' ),
				'die'   => posix_kill( getmypid(), SIGKILL ),
				'wait'  => $this->wait(),
				default => null,
			};
			yield is_string( $part ) ? rawurldecode( $part ) : $part;
		}
	}

	public function on_complete( array $chunks, array $state ): array {
		Journal::record( 'on_complete', $chunks );
		if ( isset( $state['end_throws'] ) && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'the ending broke' );
		}
		return [ 'chunks' => count( $chunks ) ];
	}

	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}

	private function wait(): void {
		Journal::record( 'waiting' );
		Gate::pass();
	}
}

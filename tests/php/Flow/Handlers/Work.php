<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use DomainException;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** Plays every role that a handler can have. With `broken`, it throws until the gate `fixed` is open. */
final class Work {
	public function handle( array $state ): array {
		if ( isset( $state['broken'] ) && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'the work is broken' );
		}
		Journal::record( 'Work', $state );
		return [ 'worked' => $state['count'] ];
	}

	/** With `held`, it waits at the gate `<round>.<item>`. An item that is listed under `failing` then throws. */
	public function handle_item( array $state, int $item ): array {
		$output = $this->handle( $state + compact( 'item' ) );
		if ( isset( $state['held'] ) ) {
			Gate::pass( "{$state['count']}.$item" );
		}
		return in_array( $item, $state['failing'] ?? [], true ) ? throw new DomainException( "item $item is broken" ) : $output;
	}

	public function reduce( array $state ): array {
		return $this->handle( $state );
	}

	public function matches( array $state ): bool {
		return [] !== $this->handle( $state );
	}
}

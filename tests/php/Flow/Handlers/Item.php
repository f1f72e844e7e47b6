<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use DomainException;
use Queuety\Contracts\ForEachHandler;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** Records its item. One that starts with `bad` throws until the gate `fixed` is open, and `gated` waits at the main gate. */
final class Item implements ForEachHandler {
	public function handle_item( array $state, mixed $item, int $index ): array {
		Journal::record( 'Item', $item );
		if ( 'gated' === $item ) {
			Gate::pass();
		}
		if ( is_string( $item ) && str_starts_with( $item, 'bad' ) && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( "$item is broken" );
		}
		return [ 'saw' => $item, 'at' => $index ];
	}

	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}
}

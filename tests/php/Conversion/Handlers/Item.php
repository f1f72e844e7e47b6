<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use DomainException;
use Queuety\Contracts\ForEachHandler;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class Item implements ForEachHandler {
	public function handle_item( array $state, mixed $item, int $index ): array {
		if ( 'bad' === $item && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'bad item' );
		}
		Journal::record( $state['scene'], "$index:$item" );
		return [ 'got' => $item ];
	}

	public function config(): array {
		return [];
	}
}

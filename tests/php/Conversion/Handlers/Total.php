<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use DomainException;
use Queuety\Contracts\ForEachReducer;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

final class Total implements ForEachReducer {
	public function reduce( array $state, array $for_each, array $payload = [] ): array {
		if ( isset( $state['broken'] ) && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'bad reducer' );
		}
		Journal::record( $state['scene'], implode( ' ', [ 'total', $for_each['succeeded'], ...$payload ] ) );
		return [ 'total' => $for_each['succeeded'] ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use DomainException;
use Queuety\Contracts\ForEachReducer;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** Joins what the items saw, and adds the state's `reducer_output`. With `reducer_throws`, it throws until the gate `fixed` is open. */
final class Sum implements ForEachReducer {
	public function reduce( array $state, array $for_each ): array {
		Journal::record( 'Sum', $for_each );
		if ( isset( $state['reducer_throws'] ) && ! Gate::is_open( 'fixed' ) ) {
			throw new DomainException( 'the reducer is broken' );
		}
		return [ 'sum' => implode( '+', array_column( array_column( $for_each['results'], 'output' ), 'saw' ) ) ] + ( $state['reducer_output'] ?? [] );
	}
}

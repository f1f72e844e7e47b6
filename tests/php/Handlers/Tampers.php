<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

/** Changes its own copy of the state's records, and reports the first as it was given. */
final class Tampers {
	public function handle( array $state ): array {
		$seen                = [ ...$state['seen'] ?? [], $state['records'][0] ];
		$state['records'][0] = 'changed';
		return [ 'seen' => $seen ] + ( 3 === count( $seen ) ? [ 'records' => array_reverse( $state['records'] ) ] : [] );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

/** For large runs, which would swamp the journal. */
final class Arithmetic {
	public function handle( array $state ): array {
		return [ 'count' => $state['count'] + 1 ];
	}

	public function handle_item( array $state, int $item ): array {
		return [ 'double' => 2 * $item ];
	}

	public function reduce( array $state, array $for_each ): array {
		return [ 'sum' => array_sum( array_column( array_column( $for_each['results'], 'output' ), 'double' ) ) ];
	}
}

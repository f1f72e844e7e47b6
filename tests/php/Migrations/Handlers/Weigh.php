<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use QueuetyTests\Support\Journal;

/** Doubles each item, and adds up the results. */
final class Weigh {
	public function handle_item( array $state, mixed $item, int $index ): array {
		Journal::record( $state['case'], "weigh $item" );
		return [ 'grams' => 2 * $item ];
	}

	public function reduce( array $state, array $for_each ): array {
		Journal::record( $state['case'], 'add up' );
		return [ 'grams' => array_sum( array_column( array_column( $for_each['results'], 'output' ), 'grams' ) ) ];
	}
}

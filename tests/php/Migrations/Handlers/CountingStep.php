<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use QueuetyTests\Support\Journal;

/** Counts its runs in the state, under its own name in lower case. */
abstract class CountingStep {
	public function handle( array $state ): array {
		$name = strtolower( substr( strrchr( static::class, '\\' ), 1 ) );
		Journal::record( $state['case'], $name );
		return [ $name => ( $state[ $name ] ?? 0 ) + 1 ];
	}
}

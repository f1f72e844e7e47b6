<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Generator;
use Queuety\Contracts\StreamingStep;
use QueuetyTests\Support\Journal;

/** Yields four lines that end in a byte that is not UTF-8. */
final class PrintLabel implements StreamingStep {
	public function stream( array $state, array $existing_chunks = [] ): Generator {
		for ( $line = count( $existing_chunks ) + 1; $line <= 4; $line++ ) {
			Journal::record( $state['case'], "line $line" );
			yield "$line\xff";
		}
	}

	public function on_complete( array $chunks, array $state ): array {
		return [ 'label' => bin2hex( implode( '', $chunks ) ) ];
	}

	public function config(): array {
		return [];
	}
}

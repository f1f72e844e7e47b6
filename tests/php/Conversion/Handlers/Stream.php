<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use Generator;
use Queuety\Contracts\StreamingStep;
use QueuetyTests\Support\Journal;

final class Stream implements StreamingStep {
	public function stream( array $state, array $existing_chunks = [] ): Generator {
		yield from array_slice( [ 'x', 'y', 'z' ], count( $existing_chunks ) );
	}

	public function on_complete( array $chunks, array $state ): array {
		Journal::record( $state['scene'], implode( $chunks ) );
		return [];
	}

	public function config(): array {
		return [];
	}
}

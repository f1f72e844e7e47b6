<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Generator;
use Queuety\Contracts\StreamingStep;

final class Stream implements StreamingStep {
	public function stream( array $state, array $existing_chunks = [] ): Generator {
		yield from array_fill( 0, $state['chunks'], 'A few words. ' );
	}

	public function on_complete( array $chunks, array $state ): array {
		return [ 'count' => count( $chunks ) ];
	}

	public function config(): array {
		return [];
	}
}

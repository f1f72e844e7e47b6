<?php

declare(strict_types=1);

namespace QueuetyBench\Workloads;

use QueuetyBench\Steps\CountingStep;

final class OneWorkflow extends Sequences {
	public function handler(): string {
		return CountingStep::class;
	}

	protected function steps( int $calls ): int {
		return $calls;
	}

	protected function state( int $n, int $steps ): array {
		return [ 'count' => $steps ];
	}
}

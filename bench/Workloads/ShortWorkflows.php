<?php

declare(strict_types=1);

namespace QueuetyBench\Workloads;

use QueuetyBench\Steps\EmptyStep;

final class ShortWorkflows extends Sequences {
	public function handler(): string {
		return EmptyStep::class;
	}

	protected function steps( int $calls ): int {
		return 5;
	}

	protected function state( int $n, int $steps ): array {
		return [ 'n' => $n ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Step;

final class CountingStep implements Step {
	public function handle( array $state ): array {
		return [ 'count' => $state['count'] + 1 ];
	}

	public function config(): array {
		return [];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Step;

final class EmptyStep implements Step {
	public function handle( array $state ): array {
		return [];
	}

	public function config(): array {
		return [];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Handler;

final class EmptyJob implements Handler {
	public function handle( array $payload ): void {}

	public function config(): array {
		return [];
	}
}

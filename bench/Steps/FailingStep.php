<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Step;
use RuntimeException;

final class FailingStep implements Step {
	public static bool $fails = true;

	public function handle( array $state ): array {
		return self::$fails ? throw new RuntimeException( 'Out of tea.' ) : [];
	}

	public function config(): array {
		return [];
	}
}

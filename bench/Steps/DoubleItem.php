<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Contracts\ForEachHandler;

final class DoubleItem implements ForEachHandler {
	public function handle_item( array $state, mixed $item, int $index ): array {
		return [ 'double' => 2 * $item ];
	}

	public function config(): array {
		return [];
	}
}

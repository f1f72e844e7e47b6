<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Handler;

/** So fast that it runs in the largest groups. */
final class Nothing implements Handler {
	public function handle( array $payload ): void {}

	public function config(): array {
		return [];
	}
}

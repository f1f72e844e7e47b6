<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Handler;
use QueuetyTests\Support\Journal;

final class Task implements Handler {
	public function handle( array $payload ): void {
		Journal::record( $payload['case'], "task {$payload['n']}" );
	}

	public function config(): array {
		return [];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use Queuety\ExecutionContext;
use Queuety\Step;
use QueuetyTests\Support\Journal;

/** One class for any step or hook of a serialized definition, whose payload says what it is to do. */
final class Adapter implements Step {
	public function handle( array $state, array $payload = [] ): array {
		Journal::record( $state['scene'], implode( ' ', $payload ?: ExecutionContext::payload() ) );
		return [];
	}

	public function config(): array {
		return [];
	}
}

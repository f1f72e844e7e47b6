<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

/** A task as a workflow step, of which one may run at a time. */
final class SerialStep {
	public function handle( array $state ): array {
		( new Task() )->handle( $state );
		return [];
	}

	public function config(): array {
		return [ 'concurrency_group' => 'serial', 'concurrency_limit' => 1 ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Contracts;
use Queuety\Dispatchable;

/** A task as a job class. Each layer is a middleware's class, followed by its arguments. */
class TaskJob implements Contracts\Job {
	use Dispatchable;

	public function __construct( public readonly array $task = [], public readonly array $layers = [] ) {}

	public function handle(): void {
		( new Task() )->handle( $this->task );
	}

	public function middleware(): array {
		return array_map( static fn ( array $layer ) => new $layer[0]( ...array_slice( $layer, 1 ) ), $this->layers );
	}
}

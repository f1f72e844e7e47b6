<?php

declare(strict_types=1);

namespace Queuety;

/** A job that is dispatched when this object goes away, or is asked for its id. */
final class PendingJob {
	private function __construct() {}

	public function on_queue( string $queue ): self {}

	public function with_priority( Enums\Priority $priority ): self {}

	/** Less than zero means now. */
	public function delay( int $seconds ): self {}

	/** It goes before the handler's `config()`, and after a job class's `$tries`. */
	public function max_attempts( int $max ): self {}

	/** Lets its handler start `$max` times in any `$window` seconds, across all workers. */
	public function rate_limit( int $max, int $window ): self {}

	/** If a unique job with this handler and payload is queued or running, that one stands for this. */
	public function unique(): self {}

	/** Holds it back until that job has completed. */
	public function after( int $job_id ): self {}

	/** Lets `$limit` jobs of this group run at once, across all workers. */
	public function concurrency_group( string $group, int $limit ): self {}

	/** Its weight against its queue's and its group's cost budget. By default 1. */
	public function cost_units( int $units ): self {}

	/** Sends it now, and returns its id. */
	public function id(): int {}

	/** Sends it, unless that is done or one of its methods threw. */
	public function __destruct() {}
}

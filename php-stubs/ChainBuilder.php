<?php

declare(strict_types=1);

namespace Queuety;

/** Describes jobs that run one after another. */
final class ChainBuilder {
	private function __construct() {}

	/** The queue of every job that was not given one. */
	public function on_queue( string $queue ): self {}

	/** Names a class whose `handle( Job $job, \Throwable $exception )` runs when a job is buried. */
	public function catch( string $handler_class ): self {}

	/** Stores all jobs or none, and returns the first one's id. */
	public function dispatch(): int {}
}

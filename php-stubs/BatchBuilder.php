<?php

declare(strict_types=1);

namespace Queuety;

/** Describes a batch. Each callback is a class with `handle( Batch $batch )`. */
final class BatchBuilder {
	private function __construct() {}

	public function name( string $name ): self {}

	/** The queue of every job that was not given one. */
	public function on_queue( string $queue ): self {}

	/** Called when all jobs have succeeded. */
	public function then( string $handler_class ): self {}

	/** Called when the first job is buried. */
	public function catch( string $handler_class ): self {}

	/** Called when all jobs have ended, or the batch is cancelled. */
	public function finally( string $handler_class ): self {}

	/** Has `then` called even if jobs were buried. */
	public function allow_failures(): self {}

	/** Stores the batch and all its jobs, or none. */
	public function dispatch(): Batch {}
}

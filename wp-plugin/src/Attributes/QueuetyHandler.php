<?php

declare(strict_types=1);

namespace Queuety\Attributes;

/** Gives a handler class its name and defaults, for `Queuety::discover_handlers()`. */
#[\Attribute( \Attribute::TARGET_CLASS )]
final class QueuetyHandler {
	/** @param bool $needs_wordpress Ignored: a worker always has what its process has loaded. */
	public function __construct(
		public readonly string $name,
		public readonly string $queue = 'default',
		public readonly int $max_attempts = 3,
		public readonly bool $needs_wordpress = false,
	) {}
}

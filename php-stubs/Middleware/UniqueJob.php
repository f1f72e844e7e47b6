<?php

declare(strict_types=1);

namespace Queuety\Middleware;

/** Skips a job while another with this key is running. By default the key is the class. */
final class UniqueJob implements \Queuety\Contracts\Middleware {
	public function __construct( ?string $key = null ) {}

	public function handle( object $job, \Closure $next ): void {}
}

<?php

declare(strict_types=1);

namespace Queuety\Middleware;

/** Stops a job after so many seconds, in place of its usual limit. */
final class Timeout implements \Queuety\Contracts\Middleware {
	public function __construct( int $seconds ) {}

	public function handle( object $job, \Closure $next ): void {}
}

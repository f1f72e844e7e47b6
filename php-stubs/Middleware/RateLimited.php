<?php

declare(strict_types=1);

namespace Queuety\Middleware;

/** Lets a job class start `$max` times in any `$window` seconds, across all workers. */
final class RateLimited implements \Queuety\Contracts\Middleware {
	public function __construct( int $max, int $window ) {}

	public function handle( object $job, \Closure $next ): void {}
}

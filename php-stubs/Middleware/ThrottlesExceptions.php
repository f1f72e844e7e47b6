<?php

declare(strict_types=1);

namespace Queuety\Middleware;

/** Has the jobs of a class wait once it has thrown `$max_attempts` times in `$decay_minutes`. */
final class ThrottlesExceptions implements \Queuety\Contracts\Middleware {
	public function __construct( int $max_attempts = 10, int $decay_minutes = 10 ) {}

	public function handle( object $job, \Closure $next ): void {}
}

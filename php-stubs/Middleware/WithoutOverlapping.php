<?php

declare(strict_types=1);

namespace Queuety\Middleware;

/** Skips a job while another with this key is running, and has been for less than `$release_after` seconds. */
final class WithoutOverlapping implements \Queuety\Contracts\Middleware {
	public function __construct( string $key, int $release_after = 300 ) {}

	public function handle( object $job, \Closure $next ): void {}
}

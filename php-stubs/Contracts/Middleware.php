<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** Wraps a job object's `handle()`. */
interface Middleware {
	/** Calls `$next( $job )` to go on. Without that, the job completes unrun. */
	public function handle( object $job, \Closure $next ): void;
}

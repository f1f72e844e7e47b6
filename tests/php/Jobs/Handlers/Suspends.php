<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Fiber;
use Queuety\Contracts\Job;
use Queuety\ExecutionContext;
use Queuety\Middleware\WithoutOverlapping;
use QueuetyTests\Support\Journal;

/** Holds a lock, and suspends the Fiber that it runs in. It then records the job that a Fiber of its own finds running. */
final class Suspends implements Job {
	public function __construct( public string $lock ) {}

	public function middleware(): array {
		return [ new WithoutOverlapping( $this->lock ) ];
	}

	public function handle(): void {
		Fiber::getCurrent() && Fiber::suspend();
		( new Fiber( static fn () => Journal::record( 'job', ExecutionContext::job_id() ) ) )->start();
	}
}

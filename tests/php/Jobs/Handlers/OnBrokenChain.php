<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Job;
use QueuetyTests\Support\Journal;
use Throwable;

final class OnBrokenChain {
	public function handle( Job $job, Throwable $exception ): void {
		Journal::record( 'chain', [ $job->id, $job->status, $exception->getMessage() ] );
	}
}

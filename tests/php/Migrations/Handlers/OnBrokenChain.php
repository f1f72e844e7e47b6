<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Job;
use QueuetyTests\Support\Journal;
use Throwable;

final class OnBrokenChain {
	public function handle( Job $job, Throwable $exception ): void {
		Journal::record( $job->payload['case'], "catch {$job->payload['n']}" );
	}
}

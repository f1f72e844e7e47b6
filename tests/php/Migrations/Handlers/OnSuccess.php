<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Batch;
use QueuetyTests\Support\Journal;

final class OnSuccess {
	public function handle( Batch $batch ): void {
		Journal::record( $batch->name, "then: $batch->failed_jobs of $batch->total_jobs failed" );
	}
}

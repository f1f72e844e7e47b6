<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Batch;
use QueuetyTests\Support\Journal;

final class OnFailure {
	public function handle( Batch $batch ): void {
		Journal::record( $batch->name, "catch: $batch->failed_jobs of $batch->total_jobs failed" );
	}
}

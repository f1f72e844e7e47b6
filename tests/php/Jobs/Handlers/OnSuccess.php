<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Batch;
use QueuetyTests\Support\Journal;

final class OnSuccess {
	public function handle( Batch $batch ): void {
		Journal::record( 'then', [ $batch->id, $batch->pending_jobs, $batch->failed_jobs ] );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Batch;
use QueuetyTests\Support\Journal;

final class OnFailure {
	public function handle( Batch $batch ): void {
		Journal::record( 'catch', $batch->failed_job_ids );
	}
}

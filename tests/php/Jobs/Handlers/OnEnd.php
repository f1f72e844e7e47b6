<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Batch;
use QueuetyTests\Support\Journal;

final class OnEnd {
	public function handle( Batch $batch ): void {
		Journal::record( 'finally', [ $batch->finished(), $batch->cancelled() ] );
	}
}

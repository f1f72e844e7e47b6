<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use QueuetyTests\Support\Journal;
use Throwable;

final class FragileJob extends TaskJob {
	public int $tries     = 2;
	public int $timeout   = 1;
	public array $backoff = [ 0 ];

	public function failed( Throwable $exception ): void {
		Journal::record( 'failed', [ $this->task, $exception::class, $exception->getMessage() ] );
	}
}

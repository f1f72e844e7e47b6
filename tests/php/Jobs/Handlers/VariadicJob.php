<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Contracts;
use Queuety\Dispatchable;
use QueuetyTests\Support\Journal;

final class VariadicJob implements Contracts\Job {
	use Dispatchable;

	public array $ids;

	public function __construct( int ...$ids ) {
		$this->ids = $ids;
	}

	public function handle(): void {
		Journal::record( 'kept', $this->ids );
	}
}

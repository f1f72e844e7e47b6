<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Contracts;
use Queuety\Queuety;
use QueuetyTests\Support\Journal;

/** The job with the last number cancels the first batch of its tables. */
final class CancellingJob implements Contracts\Job {
	public function __construct( public int $n, public int $last ) {}

	public function handle(): void {
		Journal::record( 'run', [ 'n' => $this->n ] );
		if ( $this->n === $this->last ) {
			Queuety::batch_manager()->cancel( 1 );
		}
	}
}

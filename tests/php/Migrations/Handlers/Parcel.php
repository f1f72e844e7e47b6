<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

use Queuety\Contracts\Job;
use QueuetyTests\Support\Journal;
use Throwable;

final class Parcel implements Job {
	public int $tries = 1;

	public function __construct( public readonly string $case, public readonly int $n ) {}

	public function handle(): void {
		Journal::record( $this->case, "parcel $this->n" );
	}

	public function failed( Throwable $exception ): void {
		Journal::record( $this->case, "failed: {$exception->getMessage()}" );
	}
}

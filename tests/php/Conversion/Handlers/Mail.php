<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use DomainException;
use Queuety\Contracts\Job;
use Queuety\Enums\Priority;
use QueuetyTests\Support\Journal;
use Throwable;

/** A job class that always fails. */
final class Mail implements Job {
	public int $tries      = 1;
	public string $subject = 'a/é';

	public function __construct( public readonly float $weight, public readonly Priority $urgency ) {}

	public function handle(): void {
		throw new DomainException( "$this->weight {$this->urgency->name}" );
	}

	public function failed( Throwable $exception ): void {
		Journal::record( 'class', $exception->getMessage() );
	}
}

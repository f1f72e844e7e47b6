<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Contracts;
use Queuety\Dispatchable;
use Queuety\Enums\Priority;
use QueuetyTests\Support\Journal;

/** Records what it was rebuilt with. */
final class TypedJob implements Contracts\Job {
	use Dispatchable;

	public string $note = 'none';

	public function __construct( public readonly int $id, public mixed $value = null, public ?Priority $level = null, private string $secret = '' ) {}

	public function handle(): void {
		Journal::record( 'typed', [ $this->id, $this->value, $this->level, $this->secret, $this->note ] );
	}
}

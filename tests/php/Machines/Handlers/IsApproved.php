<?php

declare(strict_types=1);

namespace QueuetyTests\Machines\Handlers;

use DomainException;
use Queuety\Contracts\StateGuard;
use QueuetyTests\Support\Journal;

/** Allows an event whose `ok` is true, and throws if it is `throw`. */
final class IsApproved implements StateGuard {
	public function allows( array $state, array $event_payload, string $event ): bool {
		Journal::record( 'IsApproved', [ $state, $event_payload, $event ] );
		return 'throw' === ( $event_payload['ok'] ?? null ) ? throw new DomainException( 'no verdict' ) : $event_payload['ok'] ?? false;
	}
}

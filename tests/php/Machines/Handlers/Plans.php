<?php

declare(strict_types=1);

namespace QueuetyTests\Machines\Handlers;

use DomainException;
use Queuety\Contracts\StateAction;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** Returns `returns`, or emits `planned`. `how` makes it throw until the gate `fixed` is open, wait at the main gate, or die. */
final class Plans implements StateAction {
	public function handle( array $state, ?string $event = null, array $event_payload = [] ): array|string {
		Journal::record( 'Plans', [ $state, $event, $event_payload ] );
		match ( Gate::is_open( 'fixed' ) ? null : $state['how'] ?? null ) {
			'throw' => throw new DomainException( 'no plan' ),
			'wait'  => Gate::pass(),
			'die'   => posix_kill( getmypid(), SIGKILL ),
			null    => null,
		};
		return $state['returns'] ?? [ 'plans' => ( $state['plans'] ?? 0 ) + 1, '_event' => 'planned', '_event_payload' => [ 'draft' => 1 ] ];
	}

	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use DomainException;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

/** A deadline or cancel callback. `alert` makes it throw, wait at the gate `alert`, or die. */
final class Alert {
	public function handle( array $state ): void {
		Journal::record( 'Alert', $state );
		match ( $state['alert'] ?? null ) {
			'throw' => throw new DomainException( 'the pager is down' ),
			'wait'  => Gate::pass( 'alert' ),
			'die'   => posix_kill( getmypid(), SIGKILL ),
			null    => null,
		};
	}
}

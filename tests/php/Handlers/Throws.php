<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use DomainException;
use QueuetyTests\Support\Gate;

/** Throws until the gate `fixed` is open. The message is `message`, which is URL-encoded to allow any bytes. */
class Throws extends Recorder {
	protected function act( array $state ): ?array {
		return Gate::is_open( 'fixed' ) ? null : throw new DomainException( rawurldecode( $state['message'] ?? 'boom' ) );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

/** Adds one to `count`, so a result that is committed twice or lost shows in the state. */
final class Counts extends Recorder {
	protected function act( array $state ): array {
		return [ 'count' => ( $state['count'] ?? 0 ) + 1 ];
	}
}

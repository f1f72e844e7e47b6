<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use Closure;

/** Adds one to `count`, and is `done` at `last`. In this process, it first calls what the test has set. */
final class Meddles extends Recorder {
	public static ?Closure $before = null;

	protected function act( array $state ): array {
		$count = ( $state['count'] ?? 0 ) + 1;
		self::$before?->__invoke( $count );
		return [ 'count' => $count, 'done' => $count >= $state['last'] ];
	}
}

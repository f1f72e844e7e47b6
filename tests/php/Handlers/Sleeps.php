<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

/** Sleeps for `seconds` in one call, which a signal would cut short. */
final class Sleeps extends Recorder {
	protected function act( array $state ): array {
		$start = microtime( true );
		usleep( (int) ( $state['seconds'] * 1e6 ) );
		return [ 'slept' => microtime( true ) - $start ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

/** Returns what the state holds under `output`. */
final class Returns extends Recorder {
	protected function act( array $state ): array {
		return $state['output'];
	}
}

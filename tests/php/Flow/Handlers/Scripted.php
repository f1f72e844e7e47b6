<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use QueuetyTests\Handlers\Recorder;

/** Returns the first entry of `script`, and leaves the rest for the next step. */
final class Scripted extends Recorder {
	protected function act( array $state ): array {
		return $state['script'][0] + [ 'script' => array_slice( $state['script'], 1 ) ];
	}
}

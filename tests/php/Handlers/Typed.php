<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use Queuety\Step;

/** A step as the original's documentation writes one. */
final class Typed extends Recorder implements Step {
	public function config(): array {
		return [];
	}
}

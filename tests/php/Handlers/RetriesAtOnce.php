<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

final class RetriesAtOnce extends Throws {
	public function config(): array {
		return [ 'backoff' => [ 0 ] ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

final class RetriesOnSchedule extends Throws {
	public function config(): array {
		return [ 'backoff' => [ 7, 500 ], 'max_attempts' => 4 ];
	}
}

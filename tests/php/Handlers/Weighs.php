<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

final class Weighs {
	public function handle( array $state ): array {
		return [ 'bytes' => memory_get_usage() ];
	}
}

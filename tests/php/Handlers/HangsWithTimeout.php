<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

final class HangsWithTimeout extends Hangs {
	public function config(): array {
		return [ 'timeout' => 1 ];
	}
}

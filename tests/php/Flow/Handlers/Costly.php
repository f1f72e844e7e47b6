<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

use QueuetyTests\Handlers\Recorder;

final class Costly extends Recorder {
	public function config(): array {
		return [ 'cost_units' => 5 ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Contracts\Compensation;

final class Undo implements Compensation {
	public function handle( array $state ): void {
		Tally::$counts[] = $state['count'];
	}
}

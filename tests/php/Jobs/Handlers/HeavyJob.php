<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

final class HeavyJob extends TaskJob {
	public string $concurrency_group = 'heavy';
	public int $concurrency_limit    = 2;
	public int $cost_units           = 4;
	public array $backoff            = [ 100, 200 ];
}

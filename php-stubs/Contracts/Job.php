<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** A job that carries its payload in its properties. */
interface Job {
	public function handle(): void;
}

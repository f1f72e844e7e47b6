<?php

declare(strict_types=1);

namespace Queuety;

/** Steers schedules. */
final class Scheduler {
	private function __construct() {}

	/** @return list<Schedule> */
	public function list(): array {}

	/** Says whether the handler had one. */
	public function remove( string $handler ): bool {}

	/** Dispatches the jobs of schedules that are due, and returns how many. Workers do this by themselves. */
	public function tick(): int {}
}

<?php

declare(strict_types=1);

namespace Queuety;

/** Steers schedules. */
final class Scheduler {
	private function __construct() {}

	/** @return list<Schedule> */
	public function list(): array {}

	/** Removes the handler's schedule of that name, or else its unnamed one. Says whether there was one. */
	public function remove( string $handler, ?string $name = null ): bool {}

	/** Dispatches the jobs of schedules that are due, and returns how many. Workers do this by themselves. */
	public function tick(): int {}
}

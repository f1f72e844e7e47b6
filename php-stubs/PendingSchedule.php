<?php

declare(strict_types=1);

namespace Queuety;

/** A schedule that is registered when this object goes away, or is asked for its id. */
final class PendingSchedule {
	private function __construct() {}

	/** Tells it apart from the handler's other schedules. */
	public function named( string $name ): self {}

	/** Such as `20 minutes` or `2 days`. */
	public function every( string $interval ): self {}

	/** Five fields, such as `0 3 * * 1`. */
	public function cron( string $expression ): self {}

	/** The zone whose wall clock a cron expression follows: a name, or an offset such as `+02:00`. By default UTC. */
	public function timezone( string $zone ): self {}

	public function overlap( Enums\OverlapPolicy $policy ): self {}

	/** By default `default`, whatever the handler's queue. */
	public function on_queue( string $queue ): self {}

	/** Sends it now, and returns its id. */
	public function id(): int {}

	/** Sends it, unless that is done or one of its methods threw. */
	public function __destruct() {}
}

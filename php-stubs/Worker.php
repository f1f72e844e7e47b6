<?php

declare(strict_types=1);

namespace Queuety;

/** Runs jobs in the calling process. */
final class Worker {
	private function __construct() {}

	/**
	 * Works until it is stopped or reaches a limit. With `$once`, it runs one job at most.
	 *
	 * @param list<string>|string $queue_name In order of urgency: a list, or names with commas between them.
	 */
	public function run( array|string $queue_name = 'default', bool $once = false ): void {}

	/**
	 * Runs jobs until none is due, and returns how many ran.
	 *
	 * @param list<string>|string $queue_name In order of urgency: a list, or names with commas between them.
	 */
	public function flush( array|string $queue_name = 'default' ): int {}
}

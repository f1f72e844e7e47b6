<?php

declare(strict_types=1);

namespace QueuetyBench;

/** A backlog to drain. dispatch() and verify() run inside WordPress, through the public API alone. */
interface Workload {
	/** The class whose calls are counted. */
	public function handler(): string;

	/**
	 * Stores work that takes that many handler calls.
	 *
	 * @return list<int> What verify() needs to find the results.
	 */
	public function dispatch( int $calls ): array;

	/**
	 * Throws unless every result is right.
	 *
	 * @param list<int> $ids
	 */
	public function verify( array $ids, int $calls ): void;
}

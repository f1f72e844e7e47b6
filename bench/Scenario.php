<?php

declare(strict_types=1);

namespace QueuetyBench;

/** A backlog to drain. dispatch() and verify() run inside WordPress, through the public API alone. */
interface Scenario {
	public function title(): string;

	/** How many units to dispatch. The peer gets fewer, so that its run also takes seconds. */
	public function size( bool $for_peer ): int;

	/** How many handler calls that many units take. */
	public function steps( int $size ): int;

	/** @return list<int> What verify() needs to find the results. */
	public function dispatch( int $size ): array;

	/**
	 * Throws unless every result is right.
	 *
	 * @param list<int> $ids
	 */
	public function verify( array $ids ): void;
}

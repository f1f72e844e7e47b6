<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** One entry in the journal. */
final class Call {
	public function __construct(
		public readonly string $name,
		public readonly mixed $data,
		public readonly int $pid,
		public readonly float $at
	) {}
}

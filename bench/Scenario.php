<?php

declare(strict_types=1);

namespace QueuetyBench;

/** One question about speed. It throws unless every result of the work that it timed is right. */
interface Scenario {
	/** @return iterable<Row> */
	public function rows( Lab $lab ): iterable;
}

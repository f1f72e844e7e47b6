<?php

declare(strict_types=1);

namespace QueuetyBench\Workloads;

use QueuetyBench\Steps\CountingStep;

/** Each of five steps changes one key of a state that holds 100 KB in 1,000 records. */
final class HeavyWorkflows extends Sequences {
	public function handler(): string {
		return CountingStep::class;
	}

	protected function steps( int $calls ): int {
		return 5;
	}

	protected function state( int $n, int $steps ): array {
		$record = static fn ( int $id ): array => [ 'id' => $id, 'text' => substr( hash( 'sha384', "$n/$id" ), 0, 80 ) ];
		return [ 'count' => $steps, 'records' => array_map( $record, range( 1, 1000 ) ) ];
	}
}

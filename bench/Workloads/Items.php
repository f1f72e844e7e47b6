<?php

declare(strict_types=1);

namespace QueuetyBench\Workloads;

use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Steps\DoubleItem;
use QueuetyBench\Workload;

final class Items implements Workload {
	public function handler(): string {
		return DoubleItem::class;
	}

	public function dispatch( int $calls ): array {
		return [ Queuety::workflow( 'items' )->for_each( 'items', DoubleItem::class, 'done' )->dispatch( [ 'items' => range( 1, $calls ) ] ) ];
	}

	public function verify( array $ids, int $calls ): void {
		$found = Queuety::workflow_status( $ids[0] );
		Check::same( 'completed', $found->status->value, 'status' );
		$doubles = array_column( array_column( $found->state['done']['results'], 'output' ), 'double' );
		Check::same( array_map( static fn ( int $item ): int => 2 * $item, range( 1, $calls ) ), $doubles, 'results' );
	}
}

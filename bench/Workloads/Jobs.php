<?php

declare(strict_types=1);

namespace QueuetyBench\Workloads;

use Queuety\Enums\LogEvent;
use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Steps\EmptyJob;
use QueuetyBench\Workload;

final class Jobs implements Workload {
	public function handler(): string {
		return EmptyJob::class;
	}

	public function dispatch( int $calls ): array {
		return Queuety::batch( array_map( static fn ( int $n ): array => [ 'handler' => EmptyJob::class, 'payload' => [ 'n' => $n ] ], range( 1, $calls ) ) );
	}

	public function verify( array $ids, int $calls ): void {
		$done = array_column( Queuety::logger()->for_event( LogEvent::Completed, $calls ), 'job_id' );
		$done = array_map( intval( ... ), $done );
		sort( $done );
		Check::same( $ids, $done, 'completed jobs' );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Messenger;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\Jobs;

final class EmptyJobs implements Scenario {
	public function rows( Lab $lab ): iterable {
		$jobs = $lab->size( 50000 );
		$peer = $lab->peer_rate( new Jobs(), 800 );
		$rate = $lab->repeat( static fn (): float => $lab->native->flush( new Jobs(), $jobs ) );
		yield new Row( 'Empty jobs', $jobs, $rate, 'jobs/s', $peer, sprintf( 'peak %.0f MB', $lab->native->peak_mb ) );

		if ( Messenger::is_installed() ) {
			$messenger = $lab->repeat( static fn (): float => Messenger::rate( min( 1000, $lab->size( 1000 ) ) ) );
			yield new Row( '  beside Symfony Messenger', $jobs, $rate, 'jobs/s', $messenger, 'its Doctrine transport' );
		}
	}
}

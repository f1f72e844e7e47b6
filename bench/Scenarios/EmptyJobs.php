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

		[ $peer, $rate, $messenger ] = $lab->medians(
			$lab->peers( new Jobs(), 800 ),
			$lab->ours( new Jobs(), $jobs ),
			Messenger::is_installed() ? static fn (): float => Messenger::rate( $lab->capped_size( 1000 ) ) : null
		);
		yield new Row( 'Empty jobs', $jobs, $rate, 'jobs/s', $peer, $lab->peak( $jobs ) );
		if ( null !== $messenger ) {
			yield new Row( '  beside Symfony Messenger', $jobs, $rate, 'jobs/s', $messenger, 'its Doctrine transport' );
		}
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use Queuety\Queuety;

/** Forks a child that dispatches a job and ends in the way that `how` names, and returns its exit status. */
final class Forks extends Recorder {
	protected function act( array $state ): array {
		$child = pcntl_fork();
		if ( 0 === $child ) {
			echo 'from the child';
			$GLOBALS['held'] = Queuety::dispatch( 'follow_up' )->on_queue( 'unserved' );
			return match ( $state['how'] ) {
				'exit'   => exit( 7 ),
				'throw'  => throw new \DomainException( 'In the child.' ),
				'fatal'  => eval( 'function strlen() {}' ),
				'return' => [ 'status' => 'never stored' ],
			};
		}
		pcntl_waitpid( $child, $status );
		return [ 'status' => pcntl_wexitstatus( $status ) ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use QueuetyTests\Support\Gate;

/** Opts out of grouping, and kills its process the first time that `n` equals `die_at`. */
final class Ungrouped extends Recorder {
	public function config(): array {
		return [ 'group' => false ];
	}

	protected function act( array $state ): ?array {
		if ( $state['n'] === $state['die_at'] && ! Gate::is_open( 'died' ) ) {
			Gate::open( 'died' );
			posix_kill( getmypid(), SIGKILL );
		}
		return null;
	}
}

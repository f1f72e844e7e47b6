<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use Queuety\Step;
use QueuetyTests\Support\Journal;
use ReflectionClass;

/** Runs on Queuety 0.22 too. It records its short name under the state's `scene`, and counts its runs in the state. */
abstract class Traced implements Step {
	public function handle( array $state ): array {
		$name = strtolower( ( new ReflectionClass( $this ) )->getShortName() );
		Journal::record( $state['scene'], $name );
		return [ $name => ( $state[ $name ] ?? 0 ) + 1 ];
	}

	public function config(): array {
		return [];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use QueuetyTests\Support\Journal;
use ReflectionClass;

/** Records its state in the journal under its short class name, and adds that name to the state. It implements no interface. */
abstract class Recorder {
	public function handle( array $state ): array {
		$name = ( new ReflectionClass( $this ) )->getShortName();
		Journal::record( $name, $state );
		return $this->act( $state ) ?? [ strtolower( $name ) => true ];
	}

	protected function act( array $state ): ?array {
		return null;
	}
}

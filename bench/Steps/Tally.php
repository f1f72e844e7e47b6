<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Handler;
use RuntimeException;

/** Notes each `count` that it is given, in this process. */
final class Tally implements Handler {
	/** @var list<int> */
	public static array $counts = [];

	public static bool $fails = false;

	/** @return list<int> */
	public static function take(): array {
		return array_splice( self::$counts, 0 );
	}

	public function handle( array $payload ): void {
		self::$counts[] = self::$fails ? throw new RuntimeException( 'Out of tea.' ) : $payload['count'];
	}

	public function config(): array {
		return [];
	}
}

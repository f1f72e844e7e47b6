<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * The rest of a middleware pipeline.
 *
 * @internal
 */
final class Next {
	private function __construct() {}

	public function __invoke( object $job ): void {}
}

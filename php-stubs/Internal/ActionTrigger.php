<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * The callback that `Queuety::on_action()` hooks.
 *
 * @internal
 */
final class ActionTrigger {
	private function __construct() {}

	/** Takes the action's arguments. */
	public function __invoke(): void {}
}

<?php

declare(strict_types=1);

namespace Queuety\Internal;

/** Converts the tables of Queuety 0.22. */
final class Takeover {
	/** Whether the current site has tables of Queuety 0.22, or their conversion is half done. */
	public static function is_pending(): bool {}
}

<?php

declare(strict_types=1);

namespace Queuety\Enums;

/** How many signals or workflows a wait needs. */
enum WaitMode: string {
	case All = 'all';
	case Any = 'any';
	case Quorum = 'quorum';
}

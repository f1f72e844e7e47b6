<?php

declare(strict_types=1);

namespace Queuety\Enums;

/** How many items of a `for_each()` must succeed. */
enum ForEachMode: string {
	case All = 'all';
	case FirstSuccess = 'first_success';
	case Quorum = 'quorum';
}

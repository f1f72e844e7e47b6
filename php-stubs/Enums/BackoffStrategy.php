<?php

declare(strict_types=1);

namespace Queuety\Enums;

/** How the wait between attempts grows: not at all, by 60 s, or doubling from 60 s up to an hour. */
enum BackoffStrategy: string {
	case Fixed = 'fixed';
	case Linear = 'linear';
	case Exponential = 'exponential';
}

<?php

declare(strict_types=1);

namespace Queuety\Enums;

/** How a schedule says when it is due. */
enum ExpressionType: string {
	case Interval = 'interval';
	case Cron = 'cron';
}

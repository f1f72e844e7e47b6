<?php

declare(strict_types=1);

namespace Queuety\Enums;

/** Where a job stands. One that has failed and will be tried again is `Pending`. */
enum JobStatus: string {
	case Pending = 'pending';
	case Processing = 'processing';
	case Completed = 'completed';
	case Failed = 'failed';
	case Buried = 'buried';
}

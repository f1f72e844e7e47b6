<?php

declare(strict_types=1);

namespace Queuety\Enums;

/**
 * What a schedule does while its handler has a job: dispatch another, leave this run out, or wait for that job's
 * end.
 */
enum OverlapPolicy: string {
	case Allow = 'allow';
	case Skip = 'skip';
	case Buffer = 'buffer';
}

<?php

declare(strict_types=1);

namespace Queuety\Health;

enum Severity: string {
	case Ok      = 'ok';
	case Warning = 'warning';
	/** Work is not getting done. */
	case Fault = 'fault';
}

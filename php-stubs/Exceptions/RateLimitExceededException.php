<?php

declare(strict_types=1);

namespace Queuety\Exceptions;

/** Thrown by `RateLimited`. The job waits for the limit, and spends no attempt. */
class RateLimitExceededException extends \RuntimeException {}

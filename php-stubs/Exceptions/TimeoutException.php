<?php

declare(strict_types=1);

namespace Queuety\Exceptions;

/** Thrown inside a handler that is past its time. The attempt fails even if this is caught. */
class TimeoutException extends \RuntimeException {}

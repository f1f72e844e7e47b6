<?php

declare(strict_types=1);

namespace Queuety\Internal;

/** Converts the tables of Queuety 0.22. */
final class Takeover {
}

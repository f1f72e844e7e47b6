<?php

declare(strict_types=1);

namespace Queuety;

/** How handlers have fared. */
final class Metrics {
}

<?php

declare(strict_types=1);

namespace Queuety\Internal;

/** What the admin page and the health checks read. */
final class Overview {
}

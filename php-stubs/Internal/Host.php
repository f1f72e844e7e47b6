<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * What the extension needs from WordPress. `Queuety\WordPress\Host` has the methods. None is declared here, because
 * a plugin of another version would then fail to load, and take the site down before it could be refused.
 *
 * @internal
 */
interface Host {}

<?php

declare(strict_types=1);

namespace Queuety\Cli;

/** Runs and manages background jobs and workflows. */
final class Group {}

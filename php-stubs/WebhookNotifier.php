<?php

declare(strict_types=1);

namespace Queuety;

/** The URLs that hear of outcomes. */
final class WebhookNotifier {
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

final class Pick extends CountingStep {}

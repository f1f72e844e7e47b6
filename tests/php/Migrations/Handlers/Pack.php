<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations\Handlers;

final class Pack extends CountingStep {}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers\Found;

use QueuetyTests\Jobs\Handlers\Task;

final class Nameless extends Task {}

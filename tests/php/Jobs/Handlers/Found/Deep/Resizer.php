<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers\Found\Deep;

use Queuety\Attributes\QueuetyHandler;
use QueuetyTests\Jobs\Handlers\Task;

#[QueuetyHandler( 'resize' )]
final class Resizer extends Task {}

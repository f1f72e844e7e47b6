<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers\Found;

use Queuety\Attributes\QueuetyHandler;
use QueuetyTests\Jobs\Handlers\Task;

#[QueuetyHandler( name: 'send_mail', queue: 'mail', max_attempts: 7 )]
final class Mailer extends Task {}

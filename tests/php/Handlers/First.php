<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

final class First extends Recorder {}

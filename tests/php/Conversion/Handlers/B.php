<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

final class B extends Traced {}

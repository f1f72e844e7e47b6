<?php

declare(strict_types=1);

namespace QueuetyTests\Takeover\Handlers;

final class A extends Traced {}

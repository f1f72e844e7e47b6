<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

final class UndoFirst extends Undo {}

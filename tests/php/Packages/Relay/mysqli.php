<?php
/**
 * As much of mysqli as Support\Database uses, for conda-forge's PHP, which has none. The machine's PHP does the work.
 */

declare(strict_types=1);

use QueuetyTests\Packages\Relay\Remote;

const MYSQLI_ASSOC                    = 1;
const MYSQLI_OPT_INT_AND_FLOAT_NATIVE = 201;

require __DIR__ . '/Remote.php';
class_alias( Remote::class, 'mysqli' );

function mysqli_init(): Remote {
	return Remote::call( null, 'mysqli_init', [] );
}

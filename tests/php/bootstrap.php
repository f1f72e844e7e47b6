<?php

declare(strict_types=1);

use QueuetyTests\Support\Stack;

require __DIR__ . '/autoload.php';

// Hundreds of processes boot WordPress, so they share its compiled code.
$opcache = Stack::path( 'opcache' );
is_dir( $opcache ) || mkdir( $opcache );
file_put_contents(
	Stack::path( 'queuety.d/opcache.ini' ),
	"opcache.enable_cli=1\nopcache.file_cache=$opcache\nopcache.file_cache_only=1\n"
);

// Page faults are much of such a boot, and huge pages take fewer.
putenv( 'USE_ZEND_ALLOC_HUGE_PAGES=1' );

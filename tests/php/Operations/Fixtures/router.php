<?php
/**
 * The router of the mock endpoint. It records each request, and its path says how it answers.
 */

declare(strict_types=1);

use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;

require __DIR__ . '/../../autoload.php';

$path = $_SERVER['REQUEST_URI'];
$body = file_get_contents( 'php://input' );
Journal::record( $path, [ 'method' => $_SERVER['REQUEST_METHOD'], 'headers' => getallheaders(), 'body' => $body ] + json_decode( $body, true ) );
if ( '/hangs' === $path ) {
	Gate::pass( 'endpoint' );
}
http_response_code( '/broken' === $path && ! Gate::is_open( 'endpoint' ) ? 503 : 204 );

<?php
/**
 * Measures each scenario, then worker memory. Run it with `make bench`.
 *
 * Arguments pick from the class names in Scenarios/ and `memory`. PEER names the folder of a
 * Queuety 0.22 to run the same PHP on, and ROUNDS how often each measurement is taken.
 */

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Scratch;

require __DIR__ . '/autoload.php';

$scenarios = array_map( static fn ( string $file ): string => basename( $file, '.php' ), glob( __DIR__ . '/Scenarios/*.php' ) );
$known     = [ ...$scenarios, 'memory' ];
$chosen    = array_slice( $argv, 1 ) ?: $known;
if ( array_diff( $chosen, $known ) ) {
	fwrite( STDERR, 'Choose from: ' . implode( ', ', $known ) . "\n" );
	exit( 1 );
}

Scratch::renew();
$native = Contender::native();
$peer   = getenv( 'PEER' ) ? Contender::peer( getenv( 'PEER' ) ) : null;
$server = ( new Database( 'mysql', '' ) )->rows( 'SELECT VERSION() version, @@innodb_flush_log_at_trx_commit flush' )[0];

printf(
	"PHP %s, database %s (innodb_flush_log_at_trx_commit=%d), %d cores, one worker.\n",
	PHP_VERSION,
	$server['version'],
	$server['flush'],
	shell_exec( 'nproc' )
);

foreach ( array_intersect( $scenarios, $chosen ) as $name ) {
	$class = __NAMESPACE__ . "\\Scenarios\\$name";
	( new Comparison( new $class(), $native, $peer ) )->print( max( 1, (int) ( getenv( 'ROUNDS' ) ?: 3 ) ) );
}
if ( in_array( 'memory', $chosen, true ) ) {
	( new WorkerMemory( $native->site ) )->print();
}

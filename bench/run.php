<?php
/**
 * Measures scenarios and prints one table. Run it with `make bench`.
 *
 * Arguments pick from the class names in Scenarios/. PEER names the folder of a Queuety 0.22 to run the
 * same PHP on. SCALE multiplies each size, and with ROUNDS each rate is the median of that many runs.
 */

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;

require __DIR__ . '/autoload.php';

const SCENARIOS = [
	Scenarios\FiveSteps::class,
	Scenarios\EmptyJobs::class,
	Scenarios\LongWorkflow::class,
	Scenarios\LargeState::class,
	Scenarios\ForEachItems::class,
	Scenarios\Dispatch::class,
	Scenarios\Latency::class,
	Scenarios\SlowHandlers::class,
	Scenarios\Deadlines::class,
	Scenarios\DistantDatabase::class,
	Scenarios\WorkerMemory::class,
	Scenarios\CrowdedTable::class,
	Scenarios\HeldSnapshot::class,
	Scenarios\History::class,
	Scenarios\Steering::class,
	Scenarios\Flow::class,
	Scenarios\JobFeatures::class,
	Scenarios\Requests::class,
	Scenarios\Commands::class,
	Scenarios\FullTables::class,
	Scenarios\Conversion::class,
];

$known  = array_combine( array_map( static fn ( string $class ): string => substr( strrchr( $class, '\\' ), 1 ), SCENARIOS ), SCENARIOS );
$chosen = array_slice( $argv, 1 ) ?: array_keys( $known );
$scale  = (float) ( getenv( 'SCALE' ) ?: 1 );
$rounds = (int) ( getenv( 'ROUNDS' ) ?: 1 );
if ( array_diff( $chosen, array_keys( $known ) ) || $scale <= 0 || $rounds < 1 ) {
	fwrite( STDERR, 'SCALE and ROUNDS must be positive, and the scenarios among: ' . implode( ', ', array_keys( $known ) ) . "\n" );
	exit( 1 );
}

// PHP-FPM leaves the process group, so with-site.sh would not end it.
register_shutdown_function( Process::kill_all( ... ) );
Scratch::renew();
$lab    = new Lab( Contender::native(), getenv( 'PEER' ) ? Contender::peer( getenv( 'PEER' ) ) : null, $scale, $rounds );
$server = ( new Database( 'mysql', '' ) )->rows( 'SELECT VERSION() version, @@innodb_flush_log_at_trx_commit flush' )[0];

printf( "PHP %s, database %s (innodb_flush_log_at_trx_commit=%d), %d cores.\n", PHP_VERSION, $server['version'], $server['flush'], shell_exec( 'nproc' ) );
echo "Unless noted: one worker, timed after WordPress has booted, compared with Queuety 0.22 on a smaller size.\n";
echo "Every result is checked. SCALE=$scale ROUNDS=$rounds\n\n", Row::heading();
foreach ( $chosen as $name ) {
	foreach ( ( new $known[ $name ]() )->rows( $lab ) as $row ) {
		echo $row;
	}
}

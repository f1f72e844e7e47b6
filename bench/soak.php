<?php
/**
 * Runs a backlog under kills and database restarts, and fails if anything is lost, stuck or wrong.
 * Run it with `make soak`. SEED repeats the order of the faults.
 */

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;

require __DIR__ . '/autoload.php';

const WORKFLOWS = 10000;
const SAGAS     = 500;
const WORKERS   = 4;
const KILLS     = 100;
const RESTARTS  = 3;

$seed = (int) ( getenv( 'SEED' ) ?: random_int( 1, 999999 ) );
mt_srand( $seed );
printf( "%s workflows on %d workers, under %d kills and %d database restarts (SEED=%d)\n", number_format( WORKFLOWS ), WORKERS, KILLS, RESTARTS, $seed );

Scratch::renew();
$site = new Site();
$site->load( __DIR__ . '/autoload.php' );
$db  = $site->fresh_tables();
$ids = $site->evaluate( 'return QueuetyBench\Soak\Relay::dispatch( $count );', [ 'count' => WORKFLOWS ] );
$sagas = $site->evaluate( 'return QueuetyBench\Soak\Saga::dispatch( $count );', [ 'count' => SAGAS ] );

// A copy of the site must start nothing.
$site->using( [ 'WP_ENVIRONMENT_TYPE' => 'staging' ] )->wp( 'queuety', 'flush' );
$run_by_copy = Soak\Relay::runs_so_far();

$start      = microtime( true );
$supervisor = $site->start( 'queuety', 'work', '--workers=' . WORKERS );
$chaos      = new Soak\Chaos( $supervisor, $db );
$chaos->strike( KILLS, RESTARTS, WORKFLOWS * Soak\Relay::STEPS );
$chaos->settle();
$supervisor->signal( SIGTERM )->finish();
printf( "Ended after %.0f s\n", microtime( true ) - $start );

$report = $site->evaluate( 'return QueuetyBench\Soak\Audit::of( $ids );', compact( 'ids' ) );

$report['wrong'] += $run_by_copy + $site->evaluate( 'return QueuetyBench\Soak\Saga::count_wrong( $sagas );', compact( 'sagas' ) );
foreach ( $report as $kind => $count ) {
	printf( "  %-9s %d\n", $kind, $count );
}
exit( $report['lost'] + $report['stuck'] + $report['wrong'] > 0 ? 1 : 0 );

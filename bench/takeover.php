<?php
/**
 * Times `wp queuety migrate` on a million rows of Queuety 0.22.
 * Usage: scripts/with-site.sh php bench/takeover.php
 */

declare(strict_types=1);

use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use QueuetyTests\Takeover\OldTables;

require dirname( __DIR__ ) . '/tests/php/autoload.php';

Scratch::renew();
$site = new Site();
$db   = $site->fresh_tables();
$id   = OldTables::install( $db )['workflows']['plain'];

// Each copy is a running workflow with two jobs, three log entries and two events.
$db->run( 'CREATE TEMPORARY TABLE copies ( n INT PRIMARY KEY ) SELECT 1 AS n' );
$db->run( 'INSERT INTO copies VALUES ' . implode( ',', array_map( static fn ( int $n ): string => "($n)", range( 2, 125_000 ) ) ) );
foreach ( [ 'workflows' => 'id', 'jobs' => 'workflow_id', 'logs' => 'workflow_id', 'workflow_events' => 'workflow_id' ] as $table => $owner ) {
	$table  = '{' . $table . '}';
	$values = array_map(
		static fn ( string $column ): string => [ $owner => 'n + 1000' ][ $column ] ?? ( 'id' === $column ? 'NULL' : $column ),
		$db->column( "SHOW COLUMNS FROM $table" )
	);
	$db->run( "INSERT INTO $table SELECT " . implode( ', ', $values ) . " FROM copies, $table WHERE $owner = $id ORDER BY n, id" );
}

$began = microtime( true );
echo $site->start( 'queuety', 'migrate' )->finish( 3600 );
printf( "%.0f s, and %.0f MiB of peak memory with WordPress\n", microtime( true ) - $began, getrusage( 1 )['ru_maxrss'] / 1024 );

<?php
/**
 * Times each screen of the admin page beside a million jobs. Run it with `scripts/with-site.sh php bench/admin.php`.
 */

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;

require __DIR__ . '/autoload.php';

const REQUESTS = 7;

/** Each with a text that it must show. */
const SCREENS = [
	''                                    => 'Available Tools',
	'tab=overview'                        => 'estimated from a sample',
	'tab=overview&range=1440'             => 'estimated from a sample',
	'tab=workflows'                       => '#200000',
	'tab=workflows&status=failed'         => '#199999',
	'tab=workflows&s=nowhere'             => 'Nothing found so far',
	'tab=workflows&id=1'                  => 'Timeline',
	'tab=jobs'                            => '#1000000',
	'tab=jobs&status=buried'              => '#999999',
	'tab=jobs&status=completed'           => '#700000',
	'tab=jobs&status=completed&queue=q1'  => 'EmptyStep',
	'tab=jobs&status=pending&before=5000' => 'Nothing found',
	'tab=jobs&s=nowhere&before=500000'    => 'Nothing found so far',
	'tab=jobs&status=buried&s=nowhere'    => 'Nothing found',
	'tab=jobs&id=1'                       => 'Payload',
	'tab=schedules'                       => 'Nothing found',
	'tab=batches'                         => 'Nothing found',
	'tab=machines'                        => 'Nothing found',
];

/**
 * Copies a row that the product wrote until the table has so many.
 *
 * @param array<string, string> $varied SQL for some columns, in which `n` is the row's id.
 */
function fill( Database $db, string $table, string $where, int $rows, array $varied ): void {
	$db->run( 'DROP TEMPORARY TABLE IF EXISTS model', "CREATE TEMPORARY TABLE model SELECT * FROM $table WHERE $where LIMIT 1" );
	$columns = $db->column( "SHOW COLUMNS FROM $table" );
	$values  = implode( ', ', array_map( static fn ( string $column ): string => ( $varied + [ 'id' => 'n' ] )[ $column ] ?? "`$column`", $columns ) );
	for ( $last = $db->value( "SELECT MAX(id) FROM $table" ); $last < $rows; $last += 100000 ) {
		$db->run( "INSERT INTO $table SELECT $values FROM model, (SELECT i + $last n FROM numbers) ids WHERE n <= $rows ORDER BY n" );
	}
	$db->run( "ANALYZE TABLE $table", "FLUSH TABLES $table FOR EXPORT", 'UNLOCK TABLES' );
}

Scratch::renew();
$site = new Site();
$db   = $site->fresh_tables();
$site->load( __DIR__ . '/autoload.php' );
$cookie = $site->evaluate(
	'Queuety::workflow( "order" )->then( $step )->then( $step )->must_complete_within( days: 1 )->dispatch( [ "order" => 1 ] );
	Queuety::worker()->flush();
	return AUTH_COOKIE . "=" . rawurlencode( wp_generate_auth_cookie( 1, time() + 3600 ) );',
	[ 'step' => Steps\EmptyStep::class ]
);

$digit = '(SELECT 0 d UNION ' . implode( ' UNION ', array_map( static fn ( int $digit ): string => "SELECT $digit", range( 1, 9 ) ) ) . ')';
$db->run(
	"CREATE TEMPORARY TABLE numbers SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d i FROM $digit a, $digit b, $digit c, $digit e, $digit f"
);
fill(
	$db,
	'{jobs}',
	'TRUE',
	1000000,
	[ 'queue' => "CONCAT('q', n % 4)", 'workflow_id' => 'n DIV 5 + 2', 'status' => "IF(n % 50 = 49, 'buried', IF(n > 700000, 'pending', 'completed'))" ]
);
fill( $db, '{workflows}', 'TRUE', 200000, [ 'status' => "IF(n % 50 = 49, 'failed', IF(n > 140000, 'running', 'completed'))" ] );
$db->run( 'UPDATE {logs} SET created_at = created_at - INTERVAL 1 HOUR' );
$spread = [ 'workflow_id' => 'n DIV 5 + 2', 'job_id' => 'n', 'created_at' => 'created_at + INTERVAL n * 3600 MICROSECOND' ];
fill( $db, '{logs}', "event = 'completed'", 1000000, $spread );

printf( "The median and the slowest of %d whole requests through PHP-FPM, on %s.\n", REQUESTS, $db->value( 'SELECT VERSION()' ) );
foreach ( SCREENS as $query => $expected ) {
	$request = [ 'HTTP_COOKIE' => $cookie, 'QUERY_STRING' => '' === $query ? '' : "page=queuety&$query" ];
	$times   = [];
	while ( count( $times ) < REQUESTS ) {
		$start   = hrtime( true );
		$page    = ( new Fpm( $site ) )->get( '/wp-admin/tools.php', $request );
		$times[] = ( hrtime( true ) - $start ) / 1e6;
		Check::same( true, str_contains( $page, $expected ), "presence of '$expected' in $query" );
	}
	printf( "%-40s %5.0f ms %5.0f ms\n", $query ?: "WordPress's own Tools screen", Lab::median( $times ), max( $times ) );
}

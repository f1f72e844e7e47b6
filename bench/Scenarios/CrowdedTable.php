<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Check;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\EmptyJob;
use QueuetyBench\Workloads\Jobs;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Site;

/** Drains empty jobs from a table that also holds a million which no worker may take. */
final class CrowdedTable implements Scenario {
	/** Each makes one such job, and returns its id. */
	private const KINDS = [
		'finished' => '$id = Queuety::dispatch( $handler )->id(); Queuety::worker()->flush(); return $id;',
		'delayed'  => 'return Queuety::dispatch( $handler )->delay( 86400 )->id();',
		'blocked'  => 'return Queuety::dispatch( $handler )->after( Queuety::dispatch( $handler )->delay( 86400 )->id() )->id();',
	];

	public function rows( Lab $lab ): iterable {
		[ $native, $crowd, $jobs ] = [ $lab->native, $lab->size( 1000000 ), $lab->capped_size( 30000 ) ];

		foreach ( self::KINDS as $kind => $code ) {
			[ $alone, $rate ] = $native->afresh(
				static function ( Database $db ) use ( $lab, $native, $code, $crowd, $jobs ): array {
					self::fill( $native->site, $db, $code, $crowd );
					$crowded = static function () use ( $native, $db, $jobs ): float {
						$native->site->use_tables( $db );
						return $native->drain( $db, new Jobs(), $jobs, $native->time_flush( ... ) );
					};
					return $lab->medians( $lab->ours( new Jobs(), $jobs ), $crowded );
				}
			);
			yield new Row( "Empty jobs beside $kind ones", $crowd, $rate, 'jobs/s', $alone, 'against an empty table' );
		}
	}

	/** Copies a row that the product wrote, which takes a fraction of the time that dispatching would. */
	private static function fill( Site $site, Database $db, string $code, int $crowd ): void {
		$id      = $site->evaluate( $code, [ 'handler' => EmptyJob::class ] );
		$columns = '`' . implode( '`, `', array_diff( $db->column( 'SHOW COLUMNS FROM {jobs}' ), [ 'id' ] ) ) . '`';
		for ( $count = 1; $count < $crowd; $count += $more ) {
			$more = min( $count, $crowd - $count, 50000 );
			$db->run( "INSERT INTO {jobs} ( $columns ) SELECT $columns FROM {jobs} WHERE id >= $id ORDER BY id LIMIT $more" );
		}
		$db->run( "INSERT INTO {followers} SELECT f.job_id, j.id FROM {followers} f JOIN {jobs} j ON j.id > $id" );
		Check::same( $crowd, $db->value( "SELECT COUNT(*) FROM {jobs} WHERE id >= $id" ), 'size of the crowd' );
		// Otherwise the drain would share the disk with the writing out of the copies.
		$db->run( 'FLUSH TABLES {jobs}, {followers} FOR EXPORT', 'UNLOCK TABLES' );
	}
}

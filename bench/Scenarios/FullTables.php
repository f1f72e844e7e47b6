<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Enums\LogEvent;
use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Contender;
use QueuetyBench\Crowd;
use QueuetyBench\Lab;
use QueuetyBench\Lap;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\EmptyStep;
use QueuetyBench\Stopwatch;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Site;

/** Whatever looks across the tables, by the number of jobs in them: the API, commands, and admin pages through PHP-FPM. */
final class FullTables implements Scenario {
	private const FEW = 20_000;

	/** Each with a text that it must show. */
	private const PAGES = [
		''                                    => 'Available Tools',
		'tab=overview'                        => 'q3',
		'tab=overview&range=1440'             => 'q3',
		'tab=workflows'                       => 'order',
		'tab=workflows&status=failed'         => '49</',
		'tab=workflows&status=completed'      => 'order',
		'tab=workflows&s=nowhere'             => 'Nothing found',
		'tab=workflows&id=1'                  => 'Timeline',
		'tab=jobs'                            => 'EmptyStep',
		'tab=jobs&status=buried'              => 'EmptyStep',
		'tab=jobs&status=completed'           => 'EmptyStep',
		'tab=jobs&status=completed&queue=q1'  => 'EmptyStep',
		'tab=jobs&status=pending&before=5000' => 'Nothing found',
		'tab=jobs&s=nowhere'                  => 'Nothing found',
		'tab=jobs&status=buried&s=nowhere'    => 'Nothing found',
		'tab=jobs&id=1'                       => 'Payload',
		'tab=schedules'                       => 'Nothing found',
		'tab=batches'                         => 'Nothing found',
		'tab=machines'                        => 'Nothing found',
	];

	private const COMMANDS = [
		'list'                             => 'EmptyStep',
		'list --status=completed'          => 'EmptyStep',
		'list --queue=default'             => 'EmptyStep',
		'log'                              => 'EmptyStep',
		'workflow list --status=completed' => 'order',
	];

	public function rows( Lab $lab ): iterable {
		$laps = static fn ( Contender $contender, int $jobs ): array => $contender->afresh(
			static function ( Database $db ) use ( $lab, $contender, $jobs ): array {
				Crowd::fill( $contender->site, $db, $jobs );
				$pages = $contender === $lab->native ? self::pages( $contender->site, $jobs ) : [];
				$laps  = $contender->site->evaluate( 'return $class::read_here( $jobs );', [ 'class' => self::class, 'jobs' => $jobs ] );
				return [ ...$laps, ...$pages, ...( self::FEW === $jobs ? self::purges( $contender->site, $db ) : [] ) ];
			}
		);
		yield from Lap::rows( $laps( $lab->native, self::FEW ), $lab->peer ? $laps( $lab->peer, self::FEW ) : [] );
		yield from Lap::rows( $laps( $lab->native, $lab->size( 500_000, 1000 ) ) );
	}

	/** @return list<Lap> */
	private static function pages( Site $site, int $jobs ): array {
		$cookie = $site->evaluate( 'return AUTH_COOKIE . "=" . rawurlencode( wp_generate_auth_cookie( 1, time() + 3600 ) );' );
		$watch  = new Stopwatch( $jobs );
		foreach ( self::PAGES as $query => $text ) {
			$request = [ 'HTTP_COOKIE' => $cookie, 'QUERY_STRING' => '' === $query ? '' : "page=queuety&$query" ];
			$get     = static fn (): string => ( new Fpm( $site ) )->get( '/wp-admin/tools.php', $request );
			$page    = $watch->each( $query ?: "WordPress's own Tools screen", range( 1, 3 ), $get )[0];
			Check::same( true, str_contains( $page, $text ), "presence of '$text' in $query" );
		}
		return $watch->laps;
	}

	/** @return list<Lap> */
	public static function read_here( int $jobs ): array {
		$watch = new Stopwatch( $jobs );
		$log   = Queuety::logger();
		$first = static fn ( array $flows ): int => $flows[0]->workflow_id;
		$reads = [
			'stats()'                       => [ static fn () => array_sum( Queuety::stats() ), $jobs ],
			'stats() of one queue'          => [ static fn () => array_sum( Queuety::stats( 'q1' ) ), $jobs / 4 - 1 ],
			'buried()'                      => [ static fn () => count( Queuety::buried() ), $jobs / 50 ],
			'list_workflows()'              => [ static fn () => $first( Queuety::list_workflows() ), $jobs / 5 ],
			"list_workflows( 'completed' )" => [ static fn () => $first( Queuety::list_workflows( 'completed' ) ), $jobs * 7 / 50 ],
			"list_workflows( 'paused' )"    => [ static fn () => Queuety::list_workflows( 'paused' ), [] ],
			'handler_stats() of 5 minutes'  => [ static fn () => Queuety::metrics()->handler_stats( 5 )[0]['handler'], EmptyStep::class ],
			'logger()->for_job()'           => [ static fn () => array_unique( array_column( $log->for_job( 500 ), 'job_id' ) ), [ 500 ] ],
			'logger()->for_handler(), many' => [ static fn () => count( $log->for_handler( EmptyStep::class, 50 ) ), 50 ],
			'logger()->for_handler(), none' => [ static fn () => $log->for_handler( 'nobody', 50 ), [] ],
			'logger()->for_event(), none'   => [ static fn () => $log->for_event( LogEvent::Buried, 50 ), [] ],
		];
		foreach ( $reads as $work => [ $read, $expected ] ) {
			Check::same( $expected, $watch->again( $work, $read, 11 ), $work );
		}
		$own = extension_loaded( 'queuety' ) ? [ 'doctor' => 'extension', 'metrics --minutes=5 --format=prometheus' => 'q3' ] : [];
		foreach ( self::COMMANDS + $own as $command => $text ) {
			Commands::run( $watch, $command, $text, 5 );
		}
		return $watch->laps;
	}

	/** @return list<Lap> */
	private static function purges( Site $site, Database $db ): array {
		$db->run(
			"UPDATE {jobs} SET created_at = '2020-01-01', completed_at = IF(status = 'completed', '2020-01-01', NULL), workflow_id = NULL",
			"UPDATE {logs} SET created_at = '2020-01-01', workflow_id = NULL"
		);
		$counts = $db->column( "SELECT COUNT(*) FROM {jobs} WHERE status = 'completed' UNION ALL SELECT COUNT(*) FROM {logs}" );
		return $site->evaluate( 'return $class::purge_here( ...$counts );', [ 'class' => self::class, 'counts' => $counts ] );
	}

	/** @return list<Lap> */
	public static function purge_here( int $completed, int $entries ): array {
		$watch = new Stopwatch( self::FEW );
		Check::same( $completed, $watch->once( 'purge()', static fn (): int => Queuety::purge( 1 ) ), 'number of jobs purged' );
		Check::same( $entries, $watch->once( 'logger()->purge()', static fn (): int => Queuety::logger()->purge( 1 ) ), 'number of entries purged' );
		return $watch->laps;
	}
}

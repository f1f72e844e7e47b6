<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Check;
use QueuetyBench\Contender;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\EmptyJob;
use QueuetyBench\Steps\EmptyStep;
use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;

/** PHP-FPM requests that use Queuety once, and so pay for its loading, its connection and its look at the tables. */
final class Requests implements Scenario {
	private const TIMES = 41;

	/** Each must be true. */
	private const CALLS = [
		'never calls Queuety'   => 'true',
		'dispatches a job'      => 'Queuety::dispatch( $job, [ "order" => 7 ] )->id() > 0',
		'dispatches a workflow' => 'Queuety::workflow( "order" )->then( $step )->then( $step )->then( $step )->dispatch( [ "order" => 7 ] ) > 0',
		'reads a status'        => '7 === Queuety::workflow_status( 1 )->state["order"]',
	];

	public function rows( Lab $lab ): iterable {
		$peers = $lab->peer ? self::times( $lab->peer, Stack::without_extension() ) : [];
		foreach ( self::times( $lab->native, [] ) as $call => [ $whole, $own ] ) {
			yield new Row( "A request that $call", 1, $whole, 'ms', $peers[ $call ][0] ?? null, "with WordPress's boot" );
			yield new Row( "  Queuety's part of it", 1, $own, 'ms', $peers[ $call ][1] ?? null, 'loading the plugin, and the call' );
		}
	}

	/** @return array<string, array{float, float}> */
	private static function times( Contender $contender, array $env ): array {
		$contender->site->load( Scratch::file( '<?php ' . self::class . '::time_plugins();', '.php' ) );
		return $contender->afresh(
			static function () use ( $contender, $env ): array {
				$fpm = Fpm::start( $contender->site, $env );
				return array_map( static fn ( string $call ): array => self::time( $fpm, $call ), self::CALLS );
			}
		);
	}

	/** @return array{float, float} */
	private static function time( Fpm $fpm, string $call ): array {
		$code = '$start = microtime( true ); $right = ' . $call . '; $end = microtime( true );
			return [ $right, 1000 * ( $end - $_SERVER["REQUEST_TIME_FLOAT"] ), 1000 * ( $end - $start + $GLOBALS["plugin_seconds"] ) ];';
		$runs = array_map( static fn (): array => $fpm->evaluate( $code, [ 'job' => EmptyJob::class, 'step' => EmptyStep::class ] ), range( 1, self::TIMES ) );
		Check::same( [ true ], array_unique( array_column( $runs, 0 ) ), $call );
		return [ Lab::median( array_column( $runs, 1 ) ), Lab::median( array_column( $runs, 2 ) ) ];
	}

	/** From the first plugin's loading to the end of `plugins_loaded`. Queuety is the only one. */
	public static function time_plugins(): void {
		add_action( 'muplugins_loaded', static fn () => $GLOBALS['plugin_seconds'] = -microtime( true ) );
		add_action( 'plugins_loaded', static fn () => $GLOBALS['plugin_seconds'] += microtime( true ), PHP_INT_MAX );
	}
}

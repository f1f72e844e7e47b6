<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Contender;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Steps\TimedJob;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Snippet;

/** From the call of dispatch() to the start of the handler, on an idle worker. */
final class Latency implements Scenario {
	private const IDLE_SECONDS = 3;

	public function rows( Lab $lab ): iterable {
		$count = $lab->size( 30 );
		// The pauses span a poll, so that dispatches fall evenly across it.
		$peer = $lab->peer ? self::with_worker( $lab->peer, static fn (): float => self::median( $lab->peer, min( 11, $count ), 1000 ) ) : null;

		$local = self::with_worker( $lab->native, static fn (): float => self::median( $lab->native, $count, 150 ) );
		yield new Row( 'Dispatch to start, same host', $count, $local, 'ms', $peer, 'median' );

		// A network namespace has its own abstract sockets, so this dispatcher can reach the database and cannot wake a worker.
		$apart = [ 'unshare', '--net', ...0 === posix_geteuid() ? [] : [ '--map-root-user' ] ];
		if ( 0 === ( new Process( [ ...$apart, 'true' ] ) )->exit_code() ) {
			$remote = self::with_worker( $lab->native, static fn (): float => self::median( $lab->native, $count, 150, $apart ) );
			yield new Row( '  from another host', $count, $remote, 'ms', $peer, 'median' );
		} else {
			fwrite( STDERR, "Latency from another host is not measured: this user may not run `unshare --net`.\n" );
		}

		yield new Row( 'An idle worker', 1, self::with_worker( $lab->native, self::idle_queries( ... ) ), 'queries/s' );
	}

	public static function dispatch_here( int $count, int $longest_pause_ms ): void {
		for ( $n = 1; $n <= $count; $n++ ) {
			usleep( random_int( 10000, 10000 + 1000 * $longest_pause_ms ) );
			Queuety::dispatch( TimedJob::class, [ 'n' => $n, 'sent' => microtime( true ) ] )->id();
			Journal::await( 'timed', $n + 1 );
		}
	}

	/** @param callable(Database): float $measure Called once a worker has run a first job. */
	private static function with_worker( Contender $contender, callable $measure ): float {
		return $contender->afresh(
			static function ( Database $db ) use ( $contender, $measure ): float {
				$worker = $contender->site->start( 'queuety', 'work' );
				$contender->site->evaluate( 'Queuety::dispatch( $handler )->id();', [ 'handler' => TimedJob::class ] );
				Journal::await( 'timed' );
				$figure = $measure( $db );
				$worker->kill();
				return $figure;
			}
		);
	}

	/** @param list<string> $wrapper The command that the dispatcher runs under. */
	private static function median( Contender $contender, int $count, int $pause, array $wrapper = [] ): float {
		$snippet = new Snippet( '\\' . self::class . '::dispatch_here( $count, $pause );', compact( 'count', 'pause' ) );
		$command = [ 'eval-file', $snippet->file, '--use-include' ];
		$snippet->result( $wrapper ? new Process( [ ...$wrapper, 'wp', ...$command ] ) : $contender->site->start( ...$command ) );

		$runs = array_slice( Journal::data( 'timed' ), 1 );
		Check::same( range( 1, $count ), array_column( $runs, 'n' ), 'runs' );
		return Lab::median( array_map( static fn ( array $run ): float => 1000 * ( $run['began'] - $run['sent'] ), $runs ) );
	}

	private static function idle_queries( Database $db ): float {
		$questions = static fn (): int => (int) $db->rows( "SHOW GLOBAL STATUS LIKE 'Questions'" )[0]['Value'];
		sleep( 1 );
		$before = $questions();
		sleep( self::IDLE_SECONDS );
		return ( $questions() - $before - 1 ) / self::IDLE_SECONDS;
	}
}

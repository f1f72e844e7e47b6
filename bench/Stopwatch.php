<?php

declare(strict_types=1);

namespace QueuetyBench;

use Closure;
use Queuety\Queuety;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Pid;

/** Times work at one size. It also counts what the server did, which a busy machine does not blur. */
final class Stopwatch {
	/** @var list<Lap> */
	public array $laps = [];

	private readonly Database $server;

	public function __construct( public readonly int $size ) {
		$this->server = new Database( 'mysql', '' );
	}

	/** Notes the median time of one call for each input, and returns the results. */
	public function each( string $work, array $inputs, Closure $call ): array {
		return $this->lap( $work, $inputs, $call, null );
	}

	/** Calls up to `$times` times, or for a quarter of a second, and returns the last result. */
	public function again( string $work, Closure $call, int $times = 51 ): mixed {
		$until  = microtime( true ) + 0.25;
		$rounds = static function () use ( $times, $until ): iterable {
			do {
				yield 0 => null;
			} while ( --$times > 0 && microtime( true ) < $until );
		};
		return $this->lap( $work, $rounds(), static fn (): mixed => $call(), null )[0];
	}

	public function once( string $work, Closure $call ): mixed {
		return $this->again( $work, $call, 1 );
	}

	/** Runs the jobs that are due, and notes the rate of what `size` counts. */
	public function drain( string $work ): void {
		$this->lap( $work, [ null ], static fn (): int => Queuety::worker()->flush(), $this->size );
	}

	private function lap( string $work, iterable $inputs, Closure $call, ?int $pieces ): array {
		// This sets the process's peak memory back to its present size.
		file_put_contents( '/proc/self/clear_refs', '5' );
		[ $before, $times, $results ] = [ $this->counters(), [], [] ];
		foreach ( $inputs as $key => $input ) {
			unset( $results[ $key ] );
			// The peer would otherwise answer from its cache, which knows nothing of other processes.
			defined( 'ABSPATH' ) && Queuety::cache()->flush();
			$start           = hrtime( true );
			$results[ $key ] = $call( $input );
			$times[]         = ( hrtime( true ) - $start ) / 1e6;
		}
		[ $statements, $rows, $kb ] = array_map( static fn ( int $now, int $then ): int => $now - $then, $this->counters(), $before );

		$count        = $pieces ?? count( $times );
		$ms           = Lab::median( $times ) / ( $pieces ?? 1 );
		$this->laps[] = new Lap( $work, $this->size, null !== $pieces, $ms, ( $statements - 1 ) / $count, $rows / $count, $kb / 1024 );
		return $results;
	}

	/** @return array{int, int, int} Statements, rows read and peak memory. */
	private function counters(): array {
		$status = $this->server->rows( "SHOW GLOBAL STATUS WHERE Variable_name RLIKE '^(Questions|Handler_read_(key|next|prev|rnd_next))$'" );
		$status = array_map( intval( ... ), array_column( $status, 'Value', 'Variable_name' ) );
		return [ $status['Questions'], array_sum( $status ) - $status['Questions'], (int) Pid::field( getmypid(), 'VmHWM' ) ];
	}
}

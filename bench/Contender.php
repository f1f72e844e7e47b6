<?php

declare(strict_types=1);

namespace QueuetyBench;

use Closure;
use Queuety\Queuety;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Pid;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;

/** One implementation of Queuety, on a site of its own. */
final class Contender {
	/** @var array<int, float> For each size, the most resident memory that the process of the latest flush() had. */
	public array $peaks_mb = [];

	private float $peak_mb = 0.0;

	private function __construct( public readonly Site $site ) {
		$site->load( __DIR__ . '/autoload.php' );
	}

	public static function native(): self {
		return new self( new Site() );
	}

	public static function peer( string $plugin ): self {
		$site = ( new Site( 'peer', Stack::without_extension() ) )->create( $plugin );
		// Its memory admission would stall the queue.
		$site->define( [ 'QUEUETY_RESOURCE_ADMISSION' => false ] );
		return new self( $site );
	}

	/**
	 * Takes a measurement on empty tables and an empty journal.
	 *
	 * @param Closure(Database): mixed $measure
	 */
	public function afresh( Closure $measure ): mixed {
		Scratch::renew();
		$db = $this->site->fresh_tables();
		$this->site->evaluate( 'Queuety::ensure_schema();' );
		$result = $measure( $db );
		$db->drop_tables();
		return $result;
	}

	/** Calls a second, of `Worker::flush()` in a process that has already booted WordPress. */
	public function flush( Workload $workload, int $calls ): float {
		$rate = $this->afresh( fn ( Database $db ): float => $this->drain( $db, $workload, $calls, $this->time_flush( ... ) ) );

		$this->peaks_mb[ $calls ] = $this->peak_mb;
		return $rate;
	}

	/** Calls a second, of `wp queuety work`, from before the supervisor and its worker boot. */
	public function work( Workload $workload, int $calls ): float {
		return $this->afresh( fn ( Database $db ): float => $this->drain( $db, $workload, $calls, fn (): float => $this->time_work( $db ) ) );
	}

	/**
	 * Dispatches, drains and checks a backlog, and returns calls a second.
	 *
	 * @param Closure(): float $time Runs the backlog and returns the seconds it took.
	 */
	public function drain( Database $db, Workload $workload, int $calls, Closure $time ): float {
		$class   = $workload::class;
		$logged  = $db->value( 'SELECT COALESCE( MAX( id ), 0 ) FROM {logs}' );
		$ids     = $this->site->evaluate( 'return ( new $class() )->dispatch( $calls );', compact( 'class', 'calls' ) );
		$seconds = $time();
		$this->site->evaluate( '( new $class() )->verify( $ids, $calls );', compact( 'class', 'ids', 'calls' ) );
		$results = $db->value( "SELECT COUNT(*) FROM {logs} WHERE id > ? AND event = 'completed' AND handler = ?", $logged, $workload->handler() );
		Check::same( $calls, $results, 'number of results in the log' );
		return $calls / $seconds;
	}

	public function time_flush(): float {
		[ $seconds, $this->peak_mb ] = $this->site->evaluate( 'return \\' . self::class . '::flush_here();' );
		return $seconds;
	}

	/** @return array{float, float} Seconds, and the process's peak memory. */
	public static function flush_here(): array {
		$start = hrtime( true );
		Queuety::worker()->flush();
		return [ ( hrtime( true ) - $start ) / 1e9, (int) Pid::field( getmypid(), 'VmHWM' ) / 1024 ];
	}

	private function time_work( Database $db ): float {
		$start      = hrtime( true );
		$supervisor = $this->site->start( 'queuety', 'work' );
		Backlog::await_empty( $db );
		$seconds = ( hrtime( true ) - $start ) / 1e9;
		$supervisor->signal( SIGTERM )->finish();
		return $seconds;
	}
}

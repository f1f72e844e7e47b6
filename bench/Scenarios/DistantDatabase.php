<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyBench\Workloads\ShortWorkflows;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Server;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\Wait;
use mysqli;

/** Five-step workflows, with a millisecond added to each of the worker's round trips. */
final class DistantDatabase implements Scenario {
	public function rows( Lab $lab ): iterable {
		[ $native, $steps ] = [ $lab->native, $lab->size( 30000, 5 ) ];

		$snippet = new Snippet( '( new QueuetyBench\DelayingProxy( 1000000 ) )->serve();', [], "require '" . dirname( __DIR__ ) . "/autoload.php';" );
		$proxy   = new Process( [ PHP_BINARY, $snippet->file ] );
		$address = Wait::until( $proxy->stdout( ... ), 'the proxy to listen' );
		$time    = static function () use ( $native, $address ): float {
			$native->site->define( [ 'DB_HOST' => $address ] );
			$seconds = $native->time_flush();
			$native->site->define( [ 'DB_HOST' => null ] );
			return $seconds;
		};
		$measure = static fn ( Database $db ): float => $native->drain( $db, new ShortWorkflows(), $steps, $time );

		[ $local, $distant ] = $lab->medians( $lab->ours( new ShortWorkflows(), $steps ), static fn (): float => $native->afresh( $measure ) );

		$note = sprintf( 'against a local one; round trip %.2f ms', self::round_trip( $address ) );
		$proxy->kill();
		yield new Row( 'Five-step workflows, database 1 ms away', $steps, $distant, 'steps/s', $local, $note );
	}

	private static function round_trip( string $address ): float {
		$link = new mysqli( $address, 'wordpress', ( new Server() )->password() );
		$once = static function () use ( $link ): float {
			$start = hrtime( true );
			$link->query( 'DO 1' );
			return ( hrtime( true ) - $start ) / 1e6;
		};
		return Lab::median( array_map( $once, range( 1, 101 ) ) );
	}
}

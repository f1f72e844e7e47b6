<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use QueuetyBench\Check;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Scenario;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Wait;

/** From the second in which many delayed workflows are overdue, until one worker has failed the last. */
final class Deadlines implements Scenario {
	public function rows( Lab $lab ): iterable {
		$count   = $lab->size( 10000 );
		$measure = static fn ( Database $db ): float => self::lateness( $lab->native->site, $db, $count );

		[ $late ] = $lab->medians( static fn (): float => $lab->native->afresh( $measure ) );
		yield new Row( 'Deadlines due in one second', $count, $late, 'ms', null, 'the last' );
	}

	private static function lateness( Site $site, Database $db, int $count ): float {
		$site->evaluate(
			'Queuety::workflow( "due" )->delay( hours: 2 )->must_complete_within( hours: 1 )->dispatch_many( array_fill( 0, $count, [] ) );',
			compact( 'count' )
		);
		$supervisor = $site->start( 'queuety', 'work' );
		Wait::until( static fn (): bool => 0 < $db->value( 'SELECT COUNT(*) FROM {workers}' ), 'the worker' );

		// Dispatching takes time, so no argument could put them all in one second.
		$due = time() + 2 + intdiv( $count, 10000 );
		$db->rows( 'UPDATE {workflows} SET deadline_at = ?, deadline_us = 0', gmdate( 'Y-m-d H:i:s', $due ) );
		Check::same( true, microtime( true ) < $due, 'readiness before the deadline' );
		time_sleep_until( $due );
		$all_failed = static fn (): bool => null === $db->value( "SELECT id FROM {workflows} WHERE status <> 'failed' ORDER BY id DESC LIMIT 1" );
		Wait::until( $all_failed, 'every deadline', 60, 0.025 );
		$late = microtime( true ) - $due;
		$supervisor->signal( SIGTERM )->finish();

		Check::same( $count, $db->value( "SELECT COUNT(*) FROM {workflows} WHERE error_message = 'Deadline exceeded'" ), 'number expired' );
		return 1000 * $late;
	}
}

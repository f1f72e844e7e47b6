<?php

declare(strict_types=1);

namespace QueuetyTests\Deadlines;

use Closure;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\TestCase;

final class OneShotTest extends TestCase {
	public static function runs(): array {
		return [
			'work --once' => [ static fn ( Site $site ) => $site->wp( 'queuety', 'work', '--once' ) ],
			'flush'       => [ static fn ( Site $site ) => $site->wp( 'queuety', 'flush' ) ],
			'WP-Cron'     => [ static fn ( Site $site ) => ( new Fpm( $site ) )->evaluate( 'do_action( "queuety_cron_process" );' ) ],
		];
	}

	/** @dataProvider runs */
	public function test_rule_12_a_run_checks_every_queue_and_calls_the_handlers_before_it_returns( Closure $run ): void {
		$ids = $this->dispatch_many( 3, $this->workflow( First::class )->on_queue( 'other' )->must_complete_within( 1 )->on_deadline( Alert::class ) );
		$this->outlast_deadline( end( $ids ) );

		$run( $this->site );

		array_map( $this->assert_expired( ... ), $ids );
		$this->assertSame( [ 'Alert', 'Alert', 'Alert' ], Journal::names() );
	}

	/** @dataProvider runs */
	public function test_rule_12_a_run_checks_at_the_step_boundary( Closure $run ): void {
		$id = $this->workflow( Sleeps::class )->must_complete_within( 2 )->on_deadline( Alert::class )->dispatch( [ 'seconds' => 3 ] );

		$run( $this->site );

		$this->assert_expired( $id );
		$this->assertSame( [ 'Sleeps', 'Alert' ], Journal::names() );
	}

	public function test_rule_12_a_constant_leaves_deadlines_to_long_running_workers(): void {
		$this->site->define( [ 'QUEUETY_ONE_SHOT_DEADLINES' => false ] );
		$queued  = $this->workflow( First::class, Second::class )->must_complete_within( 1 )->on_deadline( Alert::class )->dispatch();
		$delayed = $this->workflow()->delay( hours: 1 )->must_complete_within( 1 )->dispatch();
		$this->outlast_deadline( $delayed );

		foreach ( self::runs() as [ $run ] ) {
			$run( $this->site );
		}
		$this->assert_status( 'completed', $queued );
		$this->assert_status( 'running', $delayed );
		$this->assertSame( [ 'First', 'Second' ], Journal::names() );

		$this->work();
		$this->await_status( $delayed, 'failed' );
	}
}

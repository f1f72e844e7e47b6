<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\TestCase;

final class SettingsTest extends TestCase {
	public static function unreadable(): array {
		return [
			[ 'QUEUETY_ONE_SHOT_DEADLINES', 'flase' ],
			[ 'QUEUETY_DEBUG', 'maybe' ],
			[ 'QUEUETY_WORKER_SLEEP', '1s' ],
			[ 'QUEUETY_RESOURCE_QUEUE_COST_BUDGETS', 8 ],
			[ 'QUEUETY_RESOURCE_GROUP_COST_BUDGETS', [ 'carrier', 12 ] ],
		];
	}

	/** @dataProvider unreadable */
	public function test_a_worker_refuses_a_constant_that_it_cannot_read( string $name, mixed $value ): void {
		$this->site->define( [ $name => $value ] );
		$this->assert_command_fails( "$name must be", $this->site->start( 'queuety', 'flush' ) );
	}

	public function test_spaces_letter_case_and_an_empty_list_are_no_fault(): void {
		$this->site->define( [ 'QUEUETY_RETRY_BACKOFF' => 'Linear ', 'QUEUETY_DEBUG' => ' Off', 'QUEUETY_RESOURCE_QUEUE_COST_BUDGETS' => [] ] );
		$id = $this->workflow( First::class )->dispatch();

		$this->site->wp( 'queuety', 'flush' );

		$this->assert_status( 'completed', $id );
		$this->assertSame( 0, $this->count_events( $id, 'debug' ) );
	}

	public function test_purge_never_falls_back_on_the_default_retention(): void {
		$this->workflow( First::class )->dispatch();
		$this->flush();
		$this->db->run( 'UPDATE {jobs} SET created_at = created_at - INTERVAL 30 DAY, completed_at = completed_at - INTERVAL 30 DAY' );
		$this->site->define( [ 'QUEUETY_RETENTION_DAYS' => '90 days' ] );

		$this->assert_command_fails( 'QUEUETY_RETENTION_DAYS', $this->site->start( 'queuety', 'purge' ) );
		$this->assertSame( 1, Queuety::stats()['completed'] );
	}

	public function test_one_unreadable_constant_leaves_a_caller_the_others(): void {
		$this->site->define( [ 'QUEUETY_ONE_SHOT_DEADLINES' => false, 'QUEUETY_WORKER_MAX_MEMORY' => '256M' ] );
		$id = Queuety::workflow( 'late' )->wait_for_approval()->must_complete_within( seconds: 1 )->dispatch();
		$this->outlast_deadline( $id );

		$this->site->wp( 'queuety', 'workflow', 'approve', $id );

		$this->assert_status( 'completed', $id );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Enums\Priority;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Third;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class QueueTest extends TestCase {
	public function test_a_worker_serves_only_its_queue_whatever_the_letter_case(): void {
		$mail  = $this->workflow( First::class, Second::class )->on_queue( 'Mail' )->dispatch();
		$other = $this->workflow( Third::class )->dispatch();

		$this->assertSame( 2, $this->flush( 'mAIL' ) );

		$this->assert_status( 'completed', $mail );
		$this->assert_status( 'running', $other );
	}

	/**
	 * @testWith ["urgent, default,low"]
	 *           [["urgent", "default", "low"]]
	 */
	public function test_queues_drain_in_the_order_given( string|array $queues ): void {
		foreach ( [ 'low', 'default', 'urgent', 'low', 'urgent' ] as $queue ) {
			$this->workflow( First::class )->on_queue( $queue )->dispatch( [ 'queue' => $queue ] );
		}

		$this->flush( $queues );

		$this->assertSame( [ 'urgent', 'urgent', 'default', 'low', 'low' ], array_column( Journal::data( 'First' ), 'queue' ) );
	}

	public function test_jobs_run_by_priority_and_then_by_age(): void {
		foreach ( [ Priority::Low, Priority::High, Priority::Normal, Priority::Urgent, Priority::High ] as $n => $priority ) {
			$this->workflow( First::class )->with_priority( $priority )->dispatch( [ 'n' => $n ] );
		}

		$this->flush();

		$this->assertSame( [ 3, 1, 4, 2, 0 ], array_column( Journal::data( 'First' ), 'n' ) );
	}

	public function test_later_steps_keep_the_priority(): void {
		$this->workflow( Third::class )->with_priority( Priority::Normal )->dispatch();
		$this->workflow( First::class, Second::class )->with_priority( Priority::High )->dispatch();

		$this->run_one();
		$this->run_one();

		$this->assertSame( [ 'First', 'Second' ], Journal::names() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class DelayTest extends TestCase {
	public function test_a_delay_shows_as_one_pending_job_due_after_the_sum_of_its_parts(): void {
		$id = $this->workflow( First::class )->delay( 4, 3, 2, 1 )->then( Second::class )->dispatch();

		$this->flush();

		$this->assertSame( [ 'First' ], Journal::names() );
		$this->assert_status( 'running', $id );
		$this->assertSame( 1, $this->count_jobs( 'pending' ) );
		$this->assertEqualsWithDelta( 4 + 180 + 7200 + 86400, $this->due_in( $id ), 2 );
	}

	public function test_a_worker_goes_on_when_the_delay_is_over(): void {
		$this->work();
		$id = $this->workflow( First::class )->delay( 1 )->then( Second::class )->dispatch();

		$this->await_status( $id, 'completed' );

		$waited = Journal::await( 'Second' )->at - Journal::await( 'First' )->at;
		$this->assertGreaterThanOrEqual( 1, $waited );
		$this->assertLessThan( 2 + self::SLACK, $waited );
	}

	/**
	 * @testWith [0]
	 *           [-30]
	 */
	public function test_a_delay_of_zero_or_less_means_now( int $seconds ): void {
		$id = $this->workflow( First::class )->delay( $seconds )->then( Second::class )->dispatch();

		$this->flush();

		$this->assert_status( 'completed', $id );
	}
}

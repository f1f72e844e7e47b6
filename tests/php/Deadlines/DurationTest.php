<?php

declare(strict_types=1);

namespace QueuetyTests\Deadlines;

use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\TestCase;

final class DurationTest extends TestCase {
	public static function durations(): array {
		return [
			'by position' => [ [ 4, 3, 2, 1 ], 93784 ],
			'by name'     => [ [ 'hours' => 2, 'minutes' => 30 ], 9000 ],
			'mixed signs' => [ [ 'hours' => 1, 'minutes' => -15 ], 2700 ],
			'99 years'    => [ [ 'days' => 99 * 365 ], 99 * 365 * 86400 ],
		];
	}

	/** @dataProvider durations */
	public function test_rules_1_and_2_the_sum_of_the_parts_is_stored_in_utc( array $parts, int $seconds ): void {
		$id = $this->workflow( First::class )->must_complete_within( ...$parts )->dispatch();

		$this->assertMatchesRegularExpression( '/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/', $this->db->value( 'SELECT deadline_at FROM {workflows}' ) );
		$this->assertEqualsWithDelta( time() + $seconds, $this->deadline_of( $id ), 2 );
	}

	public static function bad_durations(): array {
		return [
			'nothing'        => [ [] ],
			'negative'       => [ [ -1 ] ],
			'sums to zero'   => [ [ 'seconds' => -60, 'minutes' => 1 ] ],
			'past 100 years' => [ [ 'days' => 36600 ] ],
			'overflows'      => [ [ 'days' => PHP_INT_MAX ] ],
			'wraps around'   => [ [ 'seconds' => 5, 'minutes' => 1 << 62 ] ],
		];
	}

	/** @dataProvider bad_durations */
	public function test_rule_1_a_total_out_of_range_is_refused( array $parts ): void {
		$this->assert_throws( InvalidArgumentException::class, 'deadline|duration', fn () => $this->workflow()->must_complete_within( ...$parts ) );
	}

	public function test_rule_2_the_clock_starts_at_dispatch(): void {
		$workflow = $this->workflow( First::class )->must_complete_within( 1 );
		$this->outlast_deadline( $workflow->dispatch() );

		$before = time();
		$this->assertGreaterThan( $before, $this->deadline_of( $workflow->dispatch() ) );
	}

	public function test_rule_2_without_a_duration_the_deadline_is_null(): void {
		$id = $this->workflow( First::class )->on_deadline( Alert::class )->dispatch();

		$this->assertSame( [ null ], $this->db->column( 'SELECT deadline_at FROM {workflows}' ) );
		$this->assertNull( Queuety::workflow_status( $id )->deadline_at );
	}
}

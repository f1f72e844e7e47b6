<?php

declare(strict_types=1);

namespace QueuetyTests\Workflows;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Returns;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class StateTest extends TestCase {
	public static function values(): array {
		return [
			'text'            => [ [ "Zoë 🍵 日本語 \u{2028}", "a\0b\n\t\x1a", '\'"\\ \\u0041 %s ? :x /', '', ' padded ', '007', '1.0' ] ],
			'key order'       => [ [ 'zebra' => 1, 'a' => [ 'y' => 1, 'x' => 2 ], 'Zebra' => 3, '' => 4, 'é"\\' => 5 ] ],
			'integer keys'    => [ [ 9 => 'a', 3 => 'b', -1 => 'c', '03' => 'd', 'nested' => [ 1 => 'x', 0 => 'y' ] ] ],
			'64-bit integers' => [ [ PHP_INT_MAX, PHP_INT_MIN, 9007199254740993, 0 ] ],
			'floats'          => [ [ 1.0, 0.1 + 0.2, 1e100, 5e-324, PHP_FLOAT_MAX, -2.5, 1e15 ] ],
			'empty things'    => [ [ 'null' => null, 'false' => false, 'list' => [], 'nested' => [ [] ] ] ],
		];
	}

	/** @dataProvider values */
	public function test_a_payload_comes_back_identical( array $value ): void {
		$id = $this->workflow( First::class )->dispatch( $value );
		$this->assertSame( $value, $this->state_of( $id ) );

		$this->flush();

		$this->assertSame( [ $value ], Journal::data( 'First' ) );
		$this->assertSame( $value + [ 'first' => true ], $this->state_of( $id ) );
	}

	/** @dataProvider values */
	public function test_output_and_signal_data_come_back_identical( array $value ): void {
		$id = $this->workflow( Returns::class )->wait_for_signal( 'go', 'signal' )->dispatch( [ 'output' => $value ] );

		$this->flush();
		Queuety::signal( $id, 'go', $value );

		$this->assertSame( [ 'output' => $value ] + $value + [ 'signal' => $value ], $this->state_of( $id ) );
	}

	public function test_output_replaces_top_level_keys_in_place(): void {
		$output = [ 'new' => 1, 5 => 'five', 'nested' => [ 'b' => 2 ], 'gone' => null ];
		$id     = $this->workflow( Returns::class )->dispatch( [ 'nested' => [ 'a' => 1 ], 5 => 'old', 'gone' => 1, 'output' => $output ] );

		$this->flush();

		$this->assertSame( [ 'nested' => [ 'b' => 2 ], 5 => 'five', 'gone' => null, 'output' => $output, 'new' => 1 ], $this->state_of( $id ) );
	}

	public function test_underscore_keys_of_the_payload_reach_steps_but_not_the_status(): void {
		$id = $this->workflow( First::class, Second::class )->dispatch( [ '_token' => 'secret', 'a' => [ '_inner' => 1 ] ] );

		$this->flush();

		$this->assertSame( 'secret', Journal::data( 'Second' )[0]['_token'] );
		$this->assertSame( [ 'a' => [ '_inner' => 1 ], 'first' => true, 'second' => true ], $this->state_of( $id ) );
	}

	public function test_underscore_keys_of_an_output_reach_later_steps(): void {
		$this->workflow( Returns::class, First::class )->dispatch( [ '_token' => 'kept', 'output' => [ '_token' => 'replaced', '_new' => 1, 'a' => 1 ] ] );

		$this->flush();

		$state = Journal::data( 'First' )[0];
		$this->assertSame( [ 'replaced', 1, 1 ], [ $state['_token'], $state['_new'], $state['a'] ] );
	}

	public function test_a_state_of_megabytes_survives(): void {
		$text = str_repeat( "it's é\\", 300000 );
		$id   = $this->workflow( First::class, Second::class )->dispatch( [ 'text' => $text ] );

		$this->flush();

		$this->assert_status( 'completed', $id );
		$this->assertSame( md5( $text ), md5( $this->state_of( $id )['text'] ) );
	}

	public function test_a_step_may_write_private_keys_and_a_signal_may_not(): void {
		$flow = $this->workflow( First::class, Returns::class )->wait_for_signal( 'go' )->then( Second::class, 'last' );
		$id   = $flow->dispatch( [ 'output' => [ '_price' => 5, '_next_step' => null ] ] );
		Queuety::signal( $id, 'go', [ '_price' => 0 ] );
		$this->flush();

		$this->assertSame( [ '_price' => 5 ], array_intersect_key( Journal::data( 'Second' )[0], [ '_price' => 1, '_next_step' => 1 ] ) );
		$this->assertArrayNotHasKey( '_price', $this->state_of( $id ) );

		Queuety::rewind_workflow( $id, 2 );
		$this->flush();
		Queuety::rewind_workflow( $id, 0 );
		$this->flush();
		$this->assertSame( 5, Journal::data( 'Second' )[1]['_price'] );
		$this->assertArrayNotHasKey( '_price', Journal::data( 'Returns' )[1] );
	}
}

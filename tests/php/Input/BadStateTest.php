<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Support\TestCase;

final class BadStateTest extends TestCase {
	/** Each is PHP that returns a bad array, so that a step can run it too. */
	public static function bad_states(): array {
		return [
			'NAN'             => [ 'NAN', 'return [ "a" => [ NAN ] ];' ],
			'INF'             => [ 'INF', 'return [ "a" => -INF ];' ],
			'text not UTF-8'  => [ 'UTF-8', 'return [ "a" => "caf\xe9" ];' ],
			'key not UTF-8'   => [ 'UTF-8', 'return [ "caf\xe9" => 1 ];' ],
			'a resource'      => [ 'type|resource', 'return [ "a" => STDIN ];' ],
			'a cycle'         => [ 'recurs|depth|nest', '$a = []; $a["a"] = &$a; return $a;' ],
			'deep nesting'    => [ 'depth|nest|512', 'return array_reduce( range( 1, 600 ), fn ( $inner ) => [ "a" => $inner ], [] );' ],
			'past the packet' => [ 'large|limit|bytes', 'return [ "a" => str_repeat( "x", 65 << 20 ) ];' ],
		];
	}

	/** @dataProvider bad_states */
	public function test_a_bad_payload_or_signal_is_refused_and_stores_nothing( string $cause, string $code ): void {
		$workflow = $this->workflow()->wait_for_signal( 'go' );
		$this->assert_throws( InvalidArgumentException::class, $cause, static fn () => $workflow->dispatch( eval( $code ) ) );
		$this->assertSame( 0, $this->count_workflows() );

		$id = $workflow->dispatch();
		$this->assert_throws( InvalidArgumentException::class, $cause, static fn () => Queuety::signal( $id, 'go', eval( $code ) ) );
		$this->assert_status( 'waiting_for_signal', $id );
	}

	/** @dataProvider bad_states */
	public function test_a_bad_output_fails_that_step_alone( string $cause, string $code ): void {
		$bad  = $this->workflow( Runs::class )->max_attempts( 1 )->dispatch( [ 'code' => $code ] );
		$good = $this->workflow( First::class )->dispatch();

		$this->flush();

		$this->assert_status( 'failed', $bad );
		$this->assertMatchesRegularExpression( "/$cause/i", $this->error_of( $bad ) );
		$this->assertSame( [ 'code' => $code ], $this->state_of( $bad ) );
		$this->assert_status( 'completed', $good );
	}

	public function test_a_state_that_grows_past_the_packet_limit_fails_the_step(): void {
		$this->set_global( 'max_allowed_packet', 1 << 20 );
		$id = $this->workflow( ...array_fill( 0, 8, Runs::class ) )->max_attempts( 1 )
			->dispatch( [ 'code' => 'return [ count( $state ) => str_repeat( "\'", 200000 ) ];' ] );

		$this->standalone( 'Queuety::worker()->flush();' )->finish();

		$this->assert_status( 'failed', $id );
		$this->assertMatchesRegularExpression( '/large|limit|bytes/i', $this->error_of( $id ) );
	}

	public function test_results_that_together_pass_the_packet_limit_are_all_committed(): void {
		$this->set_global( 'max_allowed_packet', 1 << 20 );
		$this->dispatch_many( 60, $this->workflow( Runs::class ), [ 'code' => 'return [ "text" => str_repeat( "x", 100000 ) ];' ] );

		$this->standalone( 'Queuety::worker()->flush();' )->finish();

		$this->assertSame( 60, $this->count_workflows( 'completed' ) );
	}

	public function test_the_deepest_state_that_is_accepted_can_be_read_back(): void {
		foreach ( range( 515, 505 ) as $depth ) {
			$state = array_reduce( range( 2, $depth ), static fn ( array $inner ) => [ 'a' => $inner ], [] );
			try {
				$id = $this->workflow( First::class )->dispatch( $state );
				break;
			} catch ( InvalidArgumentException ) {
				continue;
			}
		}

		$this->flush();

		$this->assertEqualsWithDelta( 512, $depth, 1 );
		$this->assertSame( $state + [ 'first' => true ], $this->state_of( $id ) );
	}
}

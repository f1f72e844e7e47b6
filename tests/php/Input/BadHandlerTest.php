<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use Queuety\Queuety;
use Queuety\Step;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Recorder;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Support\Call;
use QueuetyTests\Support\TestCase;
use stdClass;

final class BadHandlerTest extends TestCase {
	public static function bad_handlers(): array {
		return [
			'a missing class'   => [ 'NoSuchClass', 'NoSuchClass', '' ],
			'an abstract class' => [ 'abstract', Recorder::class, '' ],
			'an interface'      => [ 'Step', Step::class, '' ],
			'no handle method'  => [ 'handle', stdClass::class, '' ],
			'needs arguments'   => [ 'argument|handle', Call::class, '' ],
			'returns text'      => [ 'array', Runs::class, 'return "done";' ],
			'returns nothing'   => [ 'array', Runs::class, 'return null;' ],
			'returns an object' => [ 'returned ArrayObject', Runs::class, 'return new ArrayObject();' ],
			'throws an Error'   => [ 'Division by zero', Runs::class, 'intdiv( 1, 0 );' ],
		];
	}

	/** @dataProvider bad_handlers */
	public function test_a_bad_handler_fails_its_step_and_names_the_cause( string $cause, string $class, string $code ): void {
		$bad  = $this->workflow( $class )->max_attempts( 1 )->dispatch( [ 'code' => $code ] );
		$good = $this->workflow( First::class )->dispatch();

		$this->flush();

		$this->assert_status( 'failed', $bad );
		$this->assertMatchesRegularExpression( "/$cause/i", $this->error_of( $bad ) );
		$this->assert_status( 'completed', $good );
	}

	public function test_the_constructor_runs_and_a_private_handle_is_not_called(): void {
		$built   = $this->workflow( 'Built' )->dispatch();
		$private = $this->workflow( 'Hidden' )->max_attempts( 1 )->dispatch();

		$this->standalone(
			<<<'PHP'
			class Built {
				public function __construct( private int $n = 7 ) {}
				public function handle( array $state ): array { return [ 'n' => $this->n ]; }
			}
			class Hidden {
				private function handle( array $state ): array { return []; }
			}
			Queuety::worker()->flush();
			PHP
		)->finish();

		$this->assertSame( [ 'n' => 7 ], $this->state_of( $built ) );
		$this->assert_status( 'failed', $private );
	}

	public static function awkward_messages(): array {
		return [
			'100 KB'    => [ 'start ' . str_repeat( '日本語', 12000 ) ],
			'not UTF-8' => [ "start \xff\xfe\0 caf\xe9" ],
		];
	}

	/** @dataProvider awkward_messages */
	public function test_an_awkward_exception_message_is_an_ordinary_failure( string $message ): void {
		$id = $this->workflow( RetriesAtOnce::class )->max_attempts( 2 )->dispatch( [ 'message' => rawurlencode( $message ) ] );

		$this->flush();

		$this->assert_status( 'failed', $id );
		$this->assertCount( 2, $this->failures_of( $id ) );
		$error = Queuety::workflow_status( $id )->error_message;
		$this->assertStringContainsString( 'start ', $error );
		$this->assertLessThanOrEqual( 16384, strlen( $error ) );
		$this->assertTrue( mb_check_encoding( $error, 'UTF-8' ) );
	}
}

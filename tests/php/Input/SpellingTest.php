<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\TestCase;

final class SpellingTest extends TestCase {
	public function test_a_name_finds_what_was_stored_under_the_same_spelling(): void {
		$this->workflow( ' \\' . First::class )->on_queue( ' Mail ' )->dispatch();
		Queuety::bury_job( Queuety::dispatch( 'h' )->on_queue( ' Mail ' )->id() );
		$this->flush( 'mail' );

		$this->assertSame( 1, Queuety::stats( ' Mail ' )['completed'] );
		$this->assertCount( 1, Queuety::buried( ' Mail ' ) );
		$this->assertCount( 2, Queuety::logger()->for_handler( ' \\' . First::class ) );
	}

	public function test_a_word_from_a_fixed_list_may_have_spaces_and_capitals(): void {
		$this->workflow( First::class )->dispatch();
		Queuety::webhook_notifier()->register( 'Job.Buried ', 'https://example.com/' );

		$this->assertCount( 1, Queuety::list_workflows( ' Running' ) );
		$this->assertSame( 'job.buried', Queuety::webhook_notifier()->list()[0]['event'] );
	}

	public function test_a_misspelt_idempotency_key_starts_nothing(): void {
		Queuety::register_workflow_template( $this->workflow( First::class ) );
		$machine = Queuety::machine( 'm' )->state( 'a' )->on( 'go', 'a' )->build_runtime_definition();
		$options = [ 'idempotencyKey' => 'a' ];

		foreach ( [ 'run_workflow' => 'test', 'dispatch_state_machine_definition' => $machine ] as $method => $what ) {
			$this->assert_throws( InvalidArgumentException::class, 'idempotencyKey', static fn () => Queuety::$method( $what, [], $options ) );
		}
		$this->assertSame( [ 0, [] ], [ $this->count_workflows(), Queuety::list_machines() ] );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use Closure;
use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class DefinitionTest extends TestCase {
	public static function bad_definitions(): array {
		$long = str_repeat( 'x', 256 );
		$base = static fn () => Queuety::workflow( 'test' )->then( First::class );
		return [
			'long name'            => [ '255', static fn () => Queuety::workflow( $long )->then( First::class ) ],
			'name not UTF-8'       => [ 'UTF-8', static fn () => Queuety::workflow( "\xff" )->then( First::class ) ],
			'long class'           => [ '255', static fn () => $base()->then( $long ) ],
			'empty class'          => [ 'empty', static fn () => $base()->then( '' ) ],
			'long step name'       => [ '255', static fn () => $base()->then( First::class, $long ) ],
			'long signal name'     => [ '255', static fn () => $base()->wait_for_signal( $long ) ],
			'long deadline class'  => [ '255', static fn () => $base()->on_deadline( $long ) ],
			'long queue name'      => [ '64', static fn () => $base()->on_queue( str_repeat( 'q', 100 ) ) ],
			'no attempts'          => [ 'attempts', static fn () => $base()->max_attempts( 0 ) ],
			'too many attempts'    => [ '65,?535', static fn () => $base()->max_attempts( 65536 ) ],
			'overflowing delay'    => [ 'years|delay|duration', static fn () => $base()->delay( days: PHP_INT_MAX ) ],
			'overflowing sum'      => [ 'years|delay|duration', static fn () => $base()->delay( PHP_INT_MAX, 1 ) ],
			'NAN in a signal test' => [ 'NAN', static fn () => $base()->wait_for_signal( 'go', match_payload: [ 'a' => NAN ] ) ],
		];
	}

	/** @dataProvider bad_definitions */
	public function test_a_bad_definition_is_refused_and_stores_nothing( string $cause, Closure $build ): void {
		$this->assert_throws( InvalidArgumentException::class, $cause, static fn () => $build()->dispatch() );

		$this->assertSame( [], $this->db->column( 'SELECT id FROM {workflows} UNION SELECT id FROM {jobs} UNION SELECT id FROM {logs}' ) );
	}

	public function test_an_empty_workflow_is_refused_as_in_the_original(): void {
		$this->assert_throws( RuntimeException::class, 'step', static fn () => Queuety::workflow( 'test' )->dispatch() );

		$this->assertSame( 0, $this->count_workflows() );
	}

	public function test_names_at_the_limit_are_stored_whole(): void {
		$name  = str_repeat( '🍵', 255 );
		$queue = str_repeat( 'é', 64 );
		$id    = Queuety::workflow( $name )->then( First::class, $name )->wait_for_signal( $name )->on_queue( $queue )->dispatch();

		$this->assertSame( 1, $this->flush( $queue ) );
		Queuety::signal( $id, $name );

		$this->assertSame( [ [ 'name' => $name, 'status' => 'completed' ] ], $this->db->rows( 'SELECT name, status FROM {workflows}' ) );
	}

	public function test_300_steps_work(): void {
		$id = $this->workflow( ...array_fill( 0, 300, Counts::class ) )->dispatch();

		$this->flush();

		$this->assertSame( [ 'count' => 300 ], $this->state_of( $id ) );
		$this->assertSame( 300, Queuety::workflow_status( $id )->current_step );
	}

	public function test_300_attempts_work(): void {
		$id = $this->workflow( RetriesAtOnce::class )->max_attempts( 300 )->dispatch();

		$this->flush();

		$this->assertCount( 300, Journal::calls() );
		$this->assertSame( range( 1, 300 ), array_column( $this->failures_of( $id ), 'attempt' ) );
	}

	public function test_more_than_100000_steps_are_refused(): void {
		$dispatch = fn () => $this->workflow( ...array_fill( 0, 100001, 'A' ) )->dispatch();

		$this->assert_throws( InvalidArgumentException::class, '100,?000', $dispatch );
	}
}

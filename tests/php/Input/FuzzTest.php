<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use Closure;
use InvalidArgumentException;
use Queuety\Enums\StateMachineStatus;
use Queuety\Internal\Overview;
use Queuety\Internal\Runtime;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Flow\StepKind;
use QueuetyTests\Handlers\First;
use QueuetyTests\Machines\Handlers\IsApproved;
use QueuetyTests\Machines\Handlers\Plans;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;
use RuntimeException;
use Throwable;

/**
 * Gives each parser mutations of valid input. It must refuse one with a cause, or else be able to run and show it.
 * QUEUETY_FUZZ_SEED is the first round's seed. QUEUETY_FUZZ_ROUNDS replaces each test's count, and prints the totals.
 */
final class FuzzTest extends TestCase {
	private const SLOWEST_SECONDS = 10;

	/** The present round's input, for the report of a failure. */
	private mixed $input = null;

	public function test_intervals(): void {
		$valid = [ '30 seconds', '5 minutes', '1 hour', '2 days', '1 week', '1 month', '1 year', '1 hour 30 minutes', '+1 day' ];
		$this->fuzz( 300, fn ( Mutator $mutator ) => $this->schedule( 'every', $mutator->text( $mutator->pick( $valid ) ) ) );
	}

	public function test_cron_expressions(): void {
		$valid = [ '* * * * *', '*/5 0-6 1,15 * 1-5', '0 9 29 2 *', '30 2 L * *', '0 0 15W JAN-MAR *', '0 0 * * 5#3', '0 0 * * 5L', '@daily' ];
		$this->fuzz( 300, fn ( Mutator $mutator ) => $this->schedule( 'cron', $mutator->text( $mutator->pick( $valid ) ) ) );
	}

	/** PHP parses the file, so what varies is the arguments of the builder's calls. */
	public function test_workflow_files(): void {
		$calls = [
			'then'                 => [ 'handler_class' => First::class, 'name' => 'top' ],
			'delay'                => [ 'seconds' => 0, 'days' => 0 ],
			'for_each'             => [ 'items_key' => 'items', 'handler_class' => First::class ],
			'parallel'             => [ [ First::class, First::class ] ],
			'repeat_until'         => [ 'top', 'first', true ],
			'wait_for_signals'     => [ [ 'go', 'stop' ] ],
			'or_time_out'          => [ 'seconds' => 60, 'go_to' => 'top' ],
			'wait_for_workflows'   => [ [ 1, 2 ] ],
			'must_complete_within' => [ 'hours' => 1 ],
			'prune_state_after'    => [ 2 ],
			'max_transitions'      => [ 20 ],
			'max_attempts'         => [ 1 ],
			'version'              => [ 'v1' ],
		];
		$this->fuzz( 40, function ( Mutator $mutator ) use ( $calls ): Closure {
			$code = '<?php return Queuety\Queuety::workflow( "file" )';
			foreach ( array_intersect_key( $mutator->tree( $calls ), $calls ) as $method => $arguments ) {
				$code .= "->$method( ..." . var_export( self::fits( $arguments, $calls[ $method ] ) ? $arguments : $calls[ $method ], true ) . ' )';
			}
			$this->input = "$code;";
			return $this->use_workflow( Queuety::load_workflow_file( Scratch::file( $this->input, '.php' ) )->dispatch( StepKind::PAYLOAD ) );
		} );
	}

	public function test_workflow_definitions(): void {
		$valid   = array_map( static fn ( WorkflowBuilder $flow ) => $flow->build_runtime_definition(), self::workflows() );
		$valid[] = json_decode( file_get_contents( __DIR__ . '/../Flow/Fixtures/definition-0.22.json' ), true );
		$this->fuzz( 40, function ( Mutator $mutator ) use ( $valid ): Closure {
			$this->input = $mutator->tree( $mutator->pick( $valid ) );
			return $this->use_workflow( Queuety::dispatch_workflow_definition( $this->input, StepKind::PAYLOAD ) );
		} );
	}

	public function test_exports(): void {
		$valid = $this->exports();
		$this->fuzz( 40, function ( Mutator $mutator ) use ( $valid ): Closure {
			$export = $mutator->pick( $valid );
			// Most of an export is history, and what decides how it goes on is a small part.
			$this->input = match ( $mutator->pick( isset( $export['engine'] ) ? [ 'all', 'row', 'engine', 'engine' ] : [ 'all', 'row' ] ) ) {
				'all'    => $mutator->tree( $export ),
				'row'    => [ 'workflow' => $mutator->tree( $export['workflow'] ) ] + $export,
				'engine' => [ 'engine' => self::mutate_engine( $mutator, $export['engine'] ) ] + $export,
			};
			return $this->use_workflow( Queuety::replay_workflow( $this->input ) );
		} );
	}

	public function test_exported_files(): void {
		$valid = array_map( json_encode( ... ), $this->exports() );
		$this->fuzz( 40, function ( Mutator $mutator ) use ( $valid ): Closure {
			$this->input = $mutator->text( $mutator->pick( $valid ) );
			return $this->use_workflow( Runtime::replay_file( $this->input ) );
		} );
	}

	public function test_machine_definitions(): void {
		$valid = Queuety::machine( 'm' )->version( 'v1' )
			->state( 'idle' )->on( 'ask', 'planning', name: 'begin' )
			->state( 'planning' )->action( [ 'class' => Plans::class, 'payload' => [ 'a' => 1 ] ] )->on( 'planned', 'review' )
			->state( 'review' )->on( 'approve', 'done', IsApproved::class )
			->state( 'done', StateMachineStatus::Completed )->build_runtime_definition();
		$this->fuzz( 40, function ( Mutator $mutator ) use ( $valid ): Closure {
			$this->input = $mutator->tree( $valid );
			$id          = Queuety::dispatch_state_machine_definition( $this->input );
			return function () use ( $id ): void {
				$this->may_refuse( static fn () => Queuety::machine_event( $id, 'ask' ) );
				$this->run_briefly();
				$this->may_refuse( static fn () => Queuety::machine_event( $id, 'approve' ) );
				$this->assertNotNull( Queuety::machine_status( $id ) );
				Queuety::machine_trace( $id );
			};
		} );
	}

	/**
	 * @testWith ["-0001-01-01 00:00:00"]
	 *           ["+10000-01-01 00:00:00"]
	 */
	public function test_an_export_with_a_year_that_the_database_lacks( string $time ): void {
		$export = Queuety::export_workflow( $this->workflow( First::class )->dispatch() );
		$export['events'][] = [ 'event' => 'step_started', 'created_at' => $time ];
		$this->assertSame( 2, Queuety::replay_workflow( $export ) );

		$export['workflow']['deadline_at'] = $time;
		$this->assert_throws( RuntimeException::class, 'its deadline_at is', static fn () => Queuety::replay_workflow( $export ) );
	}

	/**
	 * @testWith ["{\"repeats\":{\"1\":4294967295}}"]
	 *           ["{\"usage\":{\"transitions\":18446744073709551615,\"cost_units\":0,\"started_workflows\":0}}"]
	 *           ["{\"visit\":{\"until\":1000000000000000000}}"]
	 */
	public function test_an_export_with_progress_out_of_range( string $progress ): void {
		$export           = Queuety::export_workflow( $this->workflow( First::class )->dispatch() );
		$export['engine'] = str_replace( '"progress":{}', "\"progress\":$progress", $export['engine'] );

		$this->assert_throws( RuntimeException::class, 'out of range', static fn () => Queuety::replay_workflow( $export ) );
	}

	public function test_a_nested_deadline_out_of_range(): void {
		$definition = $this->workflow()->run_workflow( 'child', $this->workflow( First::class ) )->build_runtime_definition();

		$definition['steps'][0]['workflow_definition']['deadline_by'] = 10 ** 18;

		$this->assert_throws( InvalidArgumentException::class, '100 years', static fn () => Queuety::dispatch_workflow_definition( $definition ) );
	}

	/** @param Closure $parse Gives a mutation to the parser, and returns a closure that uses what was accepted. */
	private function fuzz( int $rounds, Closure $parse ): void {
		$first    = (int) ( getenv( 'QUEUETY_FUZZ_SEED' ) ?: 1 );
		$rounds   = (int) ( getenv( 'QUEUETY_FUZZ_ROUNDS' ) ?: $rounds );
		$accepted = 0;
		$failures = [];
		for ( $seed = $first; $seed < $first + $rounds; $seed++ ) {
			$began = microtime( true );
			try {
				$use = $this->may_refuse( static fn () => $parse( new Mutator( $seed ) ) );
				$use && ++$accepted && $use();
				$this->assertLessThan( self::SLOWEST_SECONDS, microtime( true ) - $began, 'It took too long.' );
			} catch ( Throwable $error ) {
				$failures[] = "QUEUETY_FUZZ_SEED=$seed: " . $error::class . ": {$error->getMessage()}";
				$input    ??= var_export( $this->input, true );
			}
		}
		getenv( 'QUEUETY_FUZZ_ROUNDS' ) && fwrite( STDERR, "{$this->getName()}: $accepted of $rounds accepted\n" );
		$this->assertSame( [], $failures, 'The first of these had the input ' . substr( $input ?? '', 0, 2000 ) );
		// Mutations that are all refused, or all accepted, would show little.
		$this->assertTrue( $rounds < 40 || ( $accepted > 0 && $accepted < $rounds ), "$accepted of $rounds were accepted." );
	}

	/** Returns null for a proper refusal. One that the database words does not name the cause. */
	private function may_refuse( Closure $action ): mixed {
		try {
			return $action();
		} catch ( InvalidArgumentException | RuntimeException $error ) {
			$message = $error->getMessage();
			return str_word_count( $message ) < 3 || preg_match( '/panicked|database error/', $message ) ? throw $error : null;
		}
	}

	private function schedule( string $method, string $expression ): Closure {
		$this->input = $expression;
		// A new handler each time, as a request may not change a schedule that it has made.
		$handler = uniqid( 'chore' );
		$pending = Queuety::schedule( $handler )->$method( $expression );
		( 'cron' === $method ? $pending->timezone( 'Europe/Berlin' ) : $pending )->id();
		return function () use ( $handler ): void {
			$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP() - INTERVAL 3 DAY' );
			$this->assertSame( 1, Queuety::scheduler()->tick() );
			$this->assertCount( 1, Queuety::scheduler()->list() );
			Queuety::scheduler()->remove( $handler );
		};
	}

	private function use_workflow( int $id ): Closure {
		return function () use ( $id ): void {
			try {
				$this->run_briefly();
				$this->may_refuse( static fn () => Queuety::signal( $id, 'go' ) );
				$this->may_refuse( static fn () => Queuety::retry_workflow( $id ) );
				$this->assertNotNull( Queuety::workflow_status( $id ) );
				Overview::workflow( $id );
				Queuety::workflow_trace( $id );
				Queuety::export_workflow( $id );
				$this->may_refuse( static fn () => Queuety::rewind_workflow( $id, 0 ) );
				$this->may_refuse( static fn () => Queuety::cancel_workflow( $id ) );
			} finally {
				$this->db->run( 'DELETE FROM {jobs}' );
			}
		};
	}

	/** A mutation may loop for ever by rights, so the time is bounded. */
	private function run_briefly(): void {
		Runtime::drain( 'default', 0.2 );
	}

	/** Mutates one part of an export's `engine` key. The others keep their empty objects, which PHP's arrays would lose. */
	private static function mutate_engine( Mutator $mutator, string $engine ): string {
		$parts = (array) json_decode( $engine );
		$key   = $mutator->pick( [ 'progress', ...array_keys( $parts ) ] );
		$part  = json_decode( $engine, true )[ $key ] ?? [];
		return (string) json_encode( $mutator->tree( [ $key => $part ] ) + $parts, JSON_INVALID_UTF8_SUBSTITUTE );
	}

	/** Whether PHP itself would take these arguments in place of the valid ones. */
	private static function fits( mixed $arguments, array $valid ): bool {
		return is_array( $arguments ) && array_map( gettype( ... ), $arguments ) === array_map( gettype( ... ), $valid );
	}

	/** @return list<WorkflowBuilder> */
	private static function workflows(): array {
		$limited = Queuety::workflow( 'limited' )->then( First::class, 'top' )->delay( 0 )
			->wait_for_signals( [ 'go', 'stop' ] )->or_time_out( 60, go_to: 'top' )->wait_for_workflows( [ 1, 2 ] )
			->must_complete_within( hours: 1 )->warn_before_deadline( First::class, 60 )->stop_clock_while_waiting()
			->prune_state_after( 1 )->max_transitions( 20 )->max_cost_units( 9 )->max_state_bytes( 9000 )->on_cancel( First::class );
		return [ $limited, $limited, $limited, ...array_map( static fn ( StepKind $kind ) => $kind->workflow(), array_values( StepKind::all() ) ) ];
	}

	/** Exports of every kind of step, before it, in it and after it, and those of Queuety 0.22. */
	private function exports(): array {
		$ids = array_map( static fn ( WorkflowBuilder $flow ) => $flow->dispatch( StepKind::PAYLOAD ), self::workflows() );
		Queuety::put_artifact( $ids[0], 'brief', [ 'total' => 2 ] );
		$exports = array_map( Queuety::export_workflow( ... ), $ids );
		array_map( $this->run_one( ... ), $ids );
		array_push( $exports, ...array_map( Queuety::export_workflow( ... ), $ids ) );
		$this->flush();
		$old = array_map( static fn ( string $file ) => json_decode( file_get_contents( $file ), true ), glob( __DIR__ . '/../History/Fixtures/*.json' ) );
		return [ ...$exports, ...array_map( Queuety::export_workflow( ... ), $ids ), ...$old, ...$old, ...$old ];
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;
use RuntimeException;

final class TemplateTest extends TestCase {
	public function test_a_template_is_dispatched_by_name_with_all_its_options(): void {
		$builder = Queuety::define_workflow( 'welcome' )->then( First::class )->on_queue( 'mail' )->with_priority( Priority::High )->max_attempts( 5 );
		Queuety::register_workflow_template( $builder->must_complete_within( hours: 1 ) );
		$builder->then( Second::class );
		$template = Queuety::workflow_templates()->get( 'welcome' );

		$ids = [ Queuety::run_workflow( 'welcome', [ 'n' => 1 ] ), $template->dispatch( [ 'n' => 2 ] ) ];
		$this->flush( 'mail' );

		$this->assertSame( [ 'welcome', 'mail', Priority::High, 5 ], [ $template->name, $template->queue, $template->priority, $template->max_attempts ] );
		$this->assertSame( [ [ 'n' => 1, 'first' => true ], [ 'n' => 2, 'first' => true ] ], array_map( $this->state_of( ... ), $ids ) );
		$this->assertEqualsWithDelta( time() + 3600, $this->deadline_of( $ids[1] ), 5 );
	}

	public function test_an_unknown_template_is_null_or_refused(): void {
		$this->assertNull( Queuety::workflow_templates()->get( 'nothing' ) );
		$this->assert_throws( RuntimeException::class, 'nothing', static fn () => Queuety::run_workflow( 'nothing' ) );
	}

	public function test_every_way_to_dispatch_takes_an_idempotency_key(): void {
		$builder = $this->workflow( First::class );
		$options = [ 'idempotency_key' => 'once' ];
		Queuety::register_workflow_template( $builder );

		$id = Queuety::run_workflow( 'test', [], $options );

		$this->assertSame( $id, Queuety::workflow_templates()->get( 'test' )->dispatch( [], $options ) );
		$this->assertSame( $id, Queuety::dispatch_workflow_definition( $builder->build_runtime_definition(), [], $options ) );
		$this->assertSame( 1, $this->count_workflows() );
	}

	public function test_a_folder_of_workflow_files_is_loaded_and_a_worker_finds_their_classes(): void {
		$folder = Scratch::path( 'workflows' );
		mkdir( "$folder/deeper", recursive: true );
		$file = static fn ( string $name ) => "<?php class Step_$name { function handle( \$state ) { return [ 'ran' => '$name' ]; } }
			return Queuety\\Queuety::define_workflow( '$name' )->then( Step_$name::class );";
		file_put_contents( "$folder/top.php", $file( 'top' ) );
		file_put_contents( "$folder/deeper/deep.php", $file( 'deep' ) );
		file_put_contents( "$folder/helper.php", '<?php return 1;' );
		file_put_contents( "$folder/notes.txt", $file( 'notes' ) );

		[ $counts, $name, $none, $id ] = $this->site->evaluate(
			'return [
				[ Queuety::load_workflows( $folder ), Queuety::load_workflows( $folder, recursive: true ) ],
				Queuety::load_workflow_file( "$folder/top.php" )->name,
				Queuety::load_workflow_file( "$folder/helper.php" ),
				Queuety::run_workflow( "deep" ),
			];',
			compact( 'folder' )
		);
		$this->standalone( 'Queuety::load_workflows( $folder, true ); Queuety::worker()->flush();', compact( 'folder' ) )->finish();

		$this->assertSame( [ [ 1, 2 ], 'top', null ], [ $counts, $name, $none ] );
		$this->assertSame( [ 'ran' => 'deep' ], $this->state_of( $id ) );
		$this->assert_throws( RuntimeException::class, 'no folder at .*missing', static fn () => Queuety::load_workflows( "$folder/missing" ) );
	}

	public function test_every_kind_of_step_survives_serialization(): void {
		foreach ( StepKind::all() as $run => $kind ) {
			$builder    = $kind->looped()->must_complete_within( hours: 1 )->warn_before_deadline( Alert::class, 1 )->stop_clock_while_waiting();
			$definition = json_decode( json_encode( $builder->build_runtime_definition() ), true );

			$id = Queuety::dispatch_workflow_definition( $definition, StepKind::PAYLOAD + compact( 'run' ) );
			array_map( static fn () => Queuety::signal( $id, $kind->signal ?? 'stray' ), range( 1, 3 ) );
			$this->flush();

			$this->assertSame( $kind->trace( 3 ), StepKind::traces()[ $run ], $run );
			$this->assertSame( $definition['definition_hash'], Queuety::workflow_status( $id )->definition_hash, $run );
		}
	}

	/** The fixture is what `build_runtime_definition()` returned on Queuety 0.22.0. */
	public function test_a_definition_serialized_by_the_original_runs(): void {
		$definition = json_decode( file_get_contents( __DIR__ . '/Fixtures/definition-0.22.json' ), true );

		$id = Queuety::dispatch_workflow_definition( $definition, [ 'items' => [ 'a', 'b', 'c' ] ] );
		Wait::until( fn () => $this->flush() && 'running' !== $this->status_of( $id ), 'the decision', interval: 0.1 );
		Queuety::approve_workflow( $id, [ 'by' => 'bob' ] );
		Queuety::reject_workflow( $id, [ 'by' => 'ann' ] );

		$status = Queuety::workflow_status( $id );
		$state  = $status->state;
		$this->assertSame( [ 'v7', [ 'go' ], 50 ], [ $status->definition_version, $status->waiting_for, $status->budget['max_transitions'] ] );
		$this->assertSame( [ 2, true, true, 'a+b', true ], [ $state['count'], $state['first'], $state['second'], $state['sum'], $state['third'] ] );
		$this->assertSame( [ 'a', 'b', 'c' ], array_column( $state['agent_results'], 'agent_task' ) );
		$this->assertSame( 'rejected', $state['decision']['outcome'] );
		$this->assertEqualsWithDelta( time() + 3600, $this->deadline_of( $id ), 15 );
		Queuety::cancel_workflow( $id );
		$this->assertSame( [ 'Undo', 'Undo', 'Alert' ], array_slice( Journal::names(), -3 ) );
	}
}

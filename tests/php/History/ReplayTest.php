<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use Closure;
use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\UndoFirst;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use RuntimeException;

/** The fixtures are exports that Queuety 0.22 wrote, with this suite's handlers in them. */
final class ReplayTest extends HistoryTestCase {
	private const PAYLOAD = [ 'price' => 1.0, 'city' => 'Zürich', 7 => [], 'first' => false, '_token' => 'x' ];

	public function test_an_export_has_the_keys_of_the_original(): void {
		$id = $this->halfway();
		Queuety::put_artifact( $id, 'brief', 'text' );
		Queuety::signal( $id, 'go' );
		$original = json_decode( file_get_contents( self::fixture( 'running' ) ), true );

		$export = Queuety::export_workflow( $id );

		$this->assert_has_keys( implode( ' ', array_keys( $original ) ), $export );
		$this->assert_has_keys( implode( ' ', array_keys( $original['workflow'] ) ), $export['workflow'] );
		foreach ( [ 'jobs', 'events', 'logs', 'artifacts' ] as $part ) {
			$this->assert_has_keys( implode( ' ', array_keys( $original[ $part ][0] ) ), $export[ $part ][0] );
		}
		$this->assertSame( [ 'go' ], array_column( $export['signals'], 'signal_name' ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::export_workflow( 999 ) );
	}

	public function test_a_running_workflow_goes_on_in_other_tables_with_its_history_and_artifacts(): void {
		$id = $this->halfway();
		Queuety::put_artifact( $id, 'brief', [ 'total' => 2.0 ], metadata: [ 'by' => 'Ada' ] );
		$this->site->wp( 'queuety', 'workflow', 'export', $id, '--output=' . Scratch::path( 'export.json' ) );
		$this->db->drop_tables();

		$copy = $this->replay_file( Scratch::path( 'export.json' ) );
		$this->flush();

		$this->assertMatchesRegularExpression( '/^test_replay_\d+$/', Queuety::workflow_status( $copy )->name );
		$this->assertSame( [ array_replace( self::PAYLOAD, [ 'first' => true ] ) ], Journal::data( 'Second' ) );
		$this->assertSame( [ '0 step_started', '0 step_completed', '1 workflow_replayed', '1 step_started', '1 step_completed' ], $this->outline( $copy ) );
		$this->assertSame( [ 'price' => 1.0, 'city' => 'Zürich', 7 => [], 'first' => true ], Queuety::workflow_state_at( $copy, 0 ) );
		$this->assert_includes( [ 'content' => [ 'total' => 2.0 ], 'metadata' => [ 'by' => 'Ada' ] ], Queuety::workflow_artifact( $copy, 'brief' ) );
	}

	public function test_any_other_status_is_kept_and_the_copy_can_be_moved_on(): void {
		$ids = [
			'completed'             => $this->play( $this->workflow( First::class ) ),
			'failed'                => $this->play( $this->workflow( First::class, Throws::class )->max_attempts( 1 ) ),
			'waiting_for_signal'    => $waiting = $this->play( $this->workflow( First::class )->wait_for_signals( [ 'editor', 'legal' ] ) ),
			'waiting_for_workflows' => $this->play( $this->workflow( First::class )->wait_for_workflow( $waiting ) ),
			'paused'                => $this->workflow( First::class )->dispatch(),
			'cancelled'             => $this->workflow( First::class )->dispatch(),
		];
		Queuety::signal( $waiting, 'editor' );
		Queuety::pause_workflow( $ids['paused'] );
		Queuety::cancel_workflow( $ids['cancelled'] );

		$copies = array_map( $this->copy( ... ), $ids );

		$this->assertSame( 0, $this->flush() );
		$this->assertSame( array_keys( $ids ), array_values( array_map( $this->status_of( ... ), $copies ) ) );
		$this->assertSame( 'boom', $this->error_of( $copies['failed'] ) );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $copies['failed'] );
		Queuety::resume_workflow( $copies['paused'] );
		Queuety::signal( $copies['waiting_for_signal'], 'legal' );
		Queuety::signal( $waiting, 'legal' );
		$this->flush();

		$this->assertSame( [ ...array_fill( 0, 5, 'completed' ), 'cancelled' ], array_values( array_map( $this->status_of( ... ), $copies ) ) );
	}

	public function test_a_used_signal_stays_used(): void {
		$id = $this->play( Queuety::workflow( 'w' )->wait_for_signal( 'go' )->then( First::class )->wait_for_signal( 'go' ) );
		Queuety::signal( $id, 'go' );

		$copy = $this->copy( $id );
		$this->flush();

		$this->assert_status( 'waiting_for_signal', $copy );
	}

	public function test_a_copy_can_be_rewound_and_exported_again(): void {
		$copy = $this->copy( $this->copy( $this->play( $this->workflow( First::class, Second::class ), self::PAYLOAD ) ) );

		Queuety::rewind_workflow( $copy, 0 );
		$this->flush();

		$this->assertSame( array_fill( 0, 2, array_replace( self::PAYLOAD, [ 'first' => true ] ) ), Journal::data( 'Second' ) );
	}

	public function test_a_copy_from_the_middle_of_a_fan_out_completes(): void {
		$id = Queuety::workflow( 'w' )->for_each( 'items', Item::class, 'found' )->dispatch( [ 'items' => [ 'a', 'b', 'c' ] ] );
		$this->run_one();

		$copy = $this->copy( $id );
		$this->flush();

		$this->assertSame( 3, $this->state_of( $copy )['found']['succeeded'] );
	}

	public function test_a_workflow_that_was_moved_here_can_still_undo_its_earlier_steps(): void {
		$copy = $this->copy( $this->play( $this->workflow( First::class )->compensate_with( UndoFirst::class )->wait_for_signal( 'go' ) ) );

		Queuety::cancel_workflow( $copy );

		$this->assertSame( [ [ 'first' => true ] ], Journal::data( 'UndoFirst' ) );
	}

	public function test_the_exports_of_the_original_are_read(): void {
		$read = static fn ( string $name ) => Queuety::replay_workflow( json_decode( file_get_contents( self::fixture( $name ) ), true ) );
		[ $running, $waiting, $failed ] = array_map( $read, [ 'running', 'waiting', 'failed' ] );

		$this->assertSame( [ 'running', 'waiting_for_signal', 'failed' ], array_map( $this->status_of( ... ), [ $running, $waiting, $failed ] ) );
		$this->assertSame( 'v1', Queuety::workflow_status( $running )->definition_version );
		$this->assertSame( '# Brief', Queuety::workflow_artifact( $running, 'brief' )['content'] );
		$this->assertSame( [ 'n' => 1, 'a' => 1 ], Queuety::workflow_state_at( $failed, 0 ) );
		$this->assertSame( 'boom', $this->events( $failed, 'step_failed' )[0]['error']['message'] );

		Gate::open( 'fixed' );
		Queuety::retry_workflow( $failed );
		Queuety::signal( $waiting, 'go' );
		$this->flush();

		$this->assertSame( 3, $this->count_workflows( 'completed' ) );
		$this->assertSame( [ 'n' => 1, 'city' => 'Zürich', 'a' => 1 ], Journal::data( 'Second' )[0], 'Its bookkeeping must not reach a step.' );
	}

	public static function savings(): array {
		$sort = static function ( mixed $value ) use ( &$sort ): mixed {
			return is_array( $value ) && ( array_is_list( $value ) || krsort( $value ) ) ? array_map( $sort, $value ) : $value;
		};
		return [
			'byte-order mark, CRLF' => [ static fn ( string $json ) => "\u{feff}" . str_replace( "\n", "\r\n", $json ) ],
			'compact and reordered' => [ static fn ( string $json ) => json_encode( $sort( json_decode( $json, true ) ), JSON_PRESERVE_ZERO_FRACTION ) ],
		];
	}

	/** @dataProvider savings */
	public function test_a_file_that_was_saved_another_way_gives_the_same_workflow( Closure $save ): void {
		$id   = $this->halfway();
		$copy = $this->replay_file( Scratch::file( $save( $this->site->wp( 'queuety', 'workflow', 'export', $id ) ) ) );
		$this->flush();

		$this->assertEquals( $this->state_of( $id ), $this->state_of( $copy ) );
		$this->assertEquals( Queuety::workflow_state_at( $id, 0 ), Queuety::workflow_state_at( $copy, 0 ) );
		$this->assertSame( Queuety::workflow_status( $id )->definition_hash, Queuety::workflow_status( $copy )->definition_hash );
	}

	public function test_a_truncated_foreign_or_missing_file_names_the_cause_and_creates_nothing(): void {
		$files = [
			'cut off'        => Scratch::file( substr( file_get_contents( self::fixture( 'running' ) ), 0, 900 ) ),
			'empty'          => Scratch::file(),
			"no 'workflow'"  => Scratch::file( '{"name": "some/package"}' ),
			'not the export' => Scratch::file( '42' ),
			'nowhere\.json'  => Scratch::path( 'nowhere.json' ),
		];

		foreach ( $files as $cause => $file ) {
			$this->assert_command_fails( $cause, $this->site->start( 'queuety', 'workflow', 'replay', $file ) );
		}
		$this->assertSame( 0, $this->count_workflows() );
	}

	/**
	 * @testWith ["status", {"workflow": {"status": "sleeping"}}]
	 *           ["step", {"workflow": {"current_step": 9}}]
	 *           ["state", {"workflow": {"state": "gone"}}]
	 *           ["deadline", {"workflow": {"deadline_at": "next Tuesday"}}]
	 *           ["key|artifact", {"artifacts": [{"key": ""}]}]
	 */
	public function test_an_export_that_was_edited_wrongly_creates_nothing( string $cause, array $edit ): void {
		$export = array_replace_recursive( json_decode( file_get_contents( self::fixture( 'running' ) ), true ), $edit );

		$this->assert_throws( \Exception::class, $cause, static fn () => Queuety::replay_workflow( $export ) );

		$this->assertSame( [ 0, 0 ], [ $this->count_workflows(), $this->count_jobs( 'pending' ) ] );
	}

	public function test_an_export_that_cannot_be_written_is_an_error(): void {
		$command = $this->site->start( 'queuety', 'workflow', 'export', $this->halfway(), '--output=' . Scratch::path( 'no/folder.json' ) );

		$this->assert_command_fails( 'folder\.json', $command );
	}

	private static function fixture( string $status ): string {
		return __DIR__ . "/Fixtures/$status-0.22.json";
	}

	private function halfway(): int {
		$id = $this->workflow( First::class, Second::class )->idempotency_key( 'order-1' )->dispatch( self::PAYLOAD );
		$this->run_one();
		return $id;
	}

	private function copy( int $id ): int {
		return Queuety::replay_workflow( json_decode( json_encode( Queuety::export_workflow( $id ), JSON_PRESERVE_ZERO_FRACTION ), true ) );
	}

	private function replay_file( string $file ): int {
		$this->assertSame( 1, preg_match( '/is workflow #(\d+)/', $this->site->wp( 'queuety', 'workflow', 'replay', $file ), $id ) );
		return (int) $id[1];
	}
}

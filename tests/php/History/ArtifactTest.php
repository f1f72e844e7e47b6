<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use InvalidArgumentException;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Runs;
use RuntimeException;

final class ArtifactTest extends HistoryTestCase {
	private int $id;

	protected function setUp(): void {
		parent::setUp();
		$this->id = $this->workflow( First::class )->dispatch();
	}

	public static function contents(): array {
		return [
			'an array'         => [ 'json', [ 'price' => 1.0, 7 => [ "it's \\ 🍵" ] ] ],
			'a JSON string'    => [ 'json', '{"not":"decoded"}' ],
			'null'             => [ 'json', null ],
			'Markdown'         => [ 'markdown', "# Brief\r\n\n\"Done\". " ],
			'a numeric text'   => [ 'text', '007' ],
			'a megabyte'       => [ 'text', str_repeat( 'é', 500_000 ) ],
			'an array as text' => [ 'markdown', [ 'a' => 1 ], '{"a":1}' ],
		];
	}

	/** @dataProvider contents */
	public function test_content_comes_back_as_it_went_in( string $kind, mixed $content, ?string $stored = null ): void {
		Queuety::put_artifact( $this->id, 'out', $content, $kind, metadata: [ 'by' => 'Ada' ] );

		$artifact = Queuety::workflow_artifact( $this->id, 'out' );

		$this->assert_has_keys( 'id workflow_id key kind step_index metadata created_at updated_at content', $artifact );
		$this->assert_includes( [ 'key' => 'out', 'kind' => $kind, 'step_index' => null, 'metadata' => [ 'by' => 'Ada' ] ], $artifact );
		$this->assertSame( $stored ?? $content, $artifact['content'] );
	}

	public function test_a_key_is_replaced_listed_and_deleted_within_its_workflow(): void {
		$other = $this->workflow( First::class )->dispatch();
		foreach ( [ [ $this->id, 'plan', 1 ], [ $this->id, 'draft', 2 ], [ $this->id, 'plan', 3 ], [ $other, 'plan', 4 ] ] as $artifact ) {
			Queuety::put_artifact( ...$artifact );
		}

		$this->assertSame( [ 'draft' => 2, 'plan' => 3 ], array_column( Queuety::workflow_artifacts( $this->id, true ), 'content', 'key' ) );
		$this->assertArrayNotHasKey( 'content', Queuety::workflow_artifacts( $this->id )[0] );
		$status = Queuety::workflow_status( $this->id );
		$this->assertSame( [ 2, [ 'draft', 'plan' ] ], [ $status->artifact_count, $status->artifact_keys ] );

		Queuety::delete_workflow_artifact( $this->id, 'plan' );

		$this->assertNull( Queuety::workflow_artifact( $this->id, 'plan' ) );
		$this->assertSame( 4, Queuety::workflow_artifact( $other, 'plan' )['content'] );
	}

	public function test_a_step_stores_one_for_its_own_workflow_and_can_read_it_back(): void {
		// Their ids follow that of the workflow from setUp().
		$code = 'Queuety::put_current_artifact( "draft", $state["n"] );
			return [ "seen" => Queuety::workflow_artifact( $state["n"] + 1, "draft" )["content"] ];';
		$ids  = $this->dispatch_many( 40, $this->workflow( First::class, Runs::class ), [ 'code' => $code ] );

		$this->flush();

		$this->assertSame( range( 1, 40 ), array_map( fn ( int $id ) => $this->state_of( $id )['seen'], $ids ) );
		$this->assertSame( 1, Queuety::workflow_artifact( $ids[39], 'draft' )['step_index'] );
		$this->assertSame( [ 'draft' ], array_column( $this->events( $ids[39], 'step_completed' )[1]['artifacts'], 'key' ) );
		$this->assert_throws( RuntimeException::class, 'only inside a step', static fn () => Queuety::put_current_artifact( 'draft', 1 ) );
	}

	public function test_what_cannot_be_stored_is_refused(): void {
		$this->assert_throws( InvalidArgumentException::class, 'key', fn () => Queuety::put_artifact( $this->id, ' ', 1 ) );
		$this->assert_throws( InvalidArgumentException::class, 'key', fn () => Queuety::put_artifact( $this->id, str_repeat( 'k', 300 ), 1 ) );
		$this->assert_throws( InvalidArgumentException::class, 'kind', fn () => Queuety::put_artifact( $this->id, 'out', 1, '' ) );
		$this->assert_throws( InvalidArgumentException::class, 'NaN', fn () => Queuety::put_artifact( $this->id, 'out', NAN ) );
		$this->assert_throws( RuntimeException::class, '999', static fn () => Queuety::put_artifact( 999, 'out', 1 ) );
		$this->assert_throws( \Exception::class, 'large|limit|bytes', fn () => Queuety::put_artifact( $this->id, 'out', str_repeat( 'x', 65 << 20 ), 'text' ) );

		$this->assertSame( 0, $this->db->value( 'SELECT COUNT(*) FROM {artifacts}' ) );
	}

	public function test_the_commands_list_and_show_them(): void {
		Queuety::put_artifact( $this->id, 'brief', 'Tea is up.', 'text' );
		Queuety::put_artifact( $this->id, 'plan', [ 'buy' => true ] );

		$this->assertCount( 1, $this->site->json( 'queuety', 'workflow', 'artifacts', $this->id, '--limit=1' ) );
		$this->assertStringNotContainsString( 'Tea', $this->site->wp( 'queuety', 'workflow', 'artifacts', $this->id ) );
		$this->assertStringContainsString( 'Tea', $this->site->wp( 'queuety', 'workflow', 'artifacts', $this->id, '--with-content' ) );
		$this->assertStringContainsString( 'Tea is up.', $this->site->wp( 'queuety', 'workflow', 'artifact', $this->id, 'brief' ) );
		$this->assert_command_fails( 'nothing', $this->site->start( 'queuety', 'workflow', 'artifact', $this->id, 'nothing' ) );
	}
}

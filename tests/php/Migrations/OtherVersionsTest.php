<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;
use RuntimeException;

/** Tables, plugins and supervisors whose version does not fit the extension's. */
final class OtherVersionsTest extends TestCase {
	private const NEWER = "UPDATE {meta} SET value = 77 WHERE name = 'schema'";
	private const BOTH  = 'format 77, but version [\d.]+ of the extension knows only formats up to 2';

	public function test_a_newer_format_is_refused_by_every_command_and_left_as_it_is(): void {
		$this->db->run( self::NEWER, 'DROP TABLE {gates}' );
		$layout = Layout::of( $this->db );

		foreach ( [ 'status', 'flush', 'work', 'migrate' ] as $command ) {
			$this->assert_command_fails( self::BOTH, $this->site->start( 'queuety', $command ) );
		}
		$this->assert_throws( RuntimeException::class, self::BOTH, Queuety::ensure_schema( ... ) );

		$this->assertSame( $layout, Layout::of( $this->db ) );
	}

	public function test_a_caller_that_stays_connected_notices_a_newer_format(): void {
		$this->workflow( First::class )->dispatch();
		$this->db->run( self::NEWER );

		$refusal = Wait::until(
			static function (): ?string {
				try {
					Queuety::dispatch( 'x' )->id();
					return null;
				} catch ( RuntimeException $error ) {
					return $error->getMessage();
				}
			},
			'a refusal',
			5,
			0.1
		);

		$this->assertMatchesRegularExpression( '/' . self::BOTH . '/', $refusal );
	}

	public function test_a_worker_commits_its_job_and_stops_when_the_format_moves_on(): void {
		$id     = $this->workflow( Gated::class, First::class )->dispatch();
		$worker = $this->work();
		Journal::await( 'Gated' );

		$this->db->run( self::NEWER );
		Wait::until( static fn () => str_contains( $worker->stderr(), 'format 77' ), 'the worker to notice' );
		Gate::open();

		$this->assert_command_fails( self::BOTH, $worker );
		$this->assertSame( [ 'completed', 'pending' ], array_column( $this->jobs_of( $id ), 'status' ) );
		$this->assertSame( [], $this->db->rows( 'SELECT * FROM {workers}' ) );
	}

	public function test_a_plugin_of_another_version_is_refused_but_the_site_stays_up(): void {
		$this->site->load_plugin_as( '99.0.0' );
		$this->site->load( Scratch::file( '<?php add_action( "init", fn () => Queuety\Queuety::schedule( "x" )->every( "1 hour" ) );' ) );
		$both = 'plugin is version 99.0.0, which does not fit version ' . phpversion( 'queuety' );

		$this->assert_command_fails( $both, $this->site->start( 'queuety', 'dispatch', 'x', '--skip-plugins' ) );
		$this->assert_command_fails( $both, $this->site->start( 'queuety', 'flush', '--skip-plugins' ) );

		$this->assertSame( "up\n", $this->site->wp( 'eval', 'echo "up\n";', '--skip-plugins' ) );
		$this->assertSame( [ 0, 0 ], [ $this->count_jobs( 'pending' ), $this->db->value( 'SELECT COUNT(*) FROM {schedules}' ) ] );
	}

	public function test_a_plugin_that_differs_only_in_its_patch_version_fits(): void {
		$this->site->load_plugin_as( preg_replace( '/\d+$/', '99', phpversion( 'queuety' ) ) );

		$this->site->wp( 'queuety', 'dispatch', 'x', '--skip-plugins' );

		$this->assertSame( 1, $this->count_jobs( 'pending' ) );
	}

	public function test_the_plugin_of_the_first_release_is_known_by_its_silence(): void {
		$code = '\Queuety\Internal\Runtime::attach( new class() implements \Queuety\Internal\Host {} ); Queuety::dispatch( "x" )->id();';

		$process = $this->standalone( $code );

		$this->assertNotSame( 0, $process->exit_code() );
		$this->assertStringContainsString( 'plugin is version 0.1.0', $process->stdout() . $process->stderr() );
	}

	public function test_a_new_worker_stops_a_supervisor_of_another_version(): void {
		$worker     = [ PHP_BINARY, getenv( 'QUEUETY_WP_CLI' ), "--path={$this->site->folder}", 'queuety', 'work' ];
		$supervisor = new Process( [ 'sh', '-c', 'QUEUETY_WORKER="Worker 1 $$" "$@" & wait', 'sh', ...$worker ] );

		$this->assertSame( 128 + SIGTERM, $supervisor->exit_code() );
		$this->assertStringContainsString( 'now version ' . phpversion( 'queuety' ) . ', but this command still runs version 0.1.0', $supervisor->stderr() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Packages;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/** @group packages */
final class ComposerTest extends TestCase {
	private string $vendor;

	protected function setUp(): void {
		parent::setUp();
		$this->vendor = Scratch::path( 'vendor' );
		$repositories = [ [ 'type' => 'path', 'url' => Checkout::fresh(), 'options' => [ 'symlink' => false ] ], [ 'packagist.org' => false ] ];
		file_put_contents( Scratch::path( 'composer.json' ), json_encode( [ 'require' => [ 'queuety/native' => '@dev' ], 'repositories' => $repositories ] ) );
	}

	public function test_a_project_without_wordpress_runs_jobs_and_workflows_and_loads_no_stub(): void {
		$this->composer( [ 'install', '--optimize-autoloader' ] )->finish();
		$code = <<<'PHP'
			require $autoload;
			class Greet implements \Queuety\Contracts\Job {
				use \Queuety\Dispatchable;
				public function __construct( public string $name ) {}
				public function handle(): void { echo "Hello, $this->name."; }
			}
			Greet::dispatch( 'Ada' );
			Queuety::workflow( 'composer' )->then( Handlers\First::class )->dispatch();
			Queuety::worker()->flush();
			Queuety::fake();
			Greet::dispatch( 'nobody' );
			echo implode( preg_grep( '/php-stubs/', get_included_files() ) );
			PHP;

		$this->assertSame( 'Hello, Ada.', $this->standalone( $code, [ 'autoload' => "$this->vendor/autoload.php" ] )->finish() );
		$this->assertSame( 1, $this->count_workflows( 'completed' ) );
		$this->assertSame( 0, $this->count_jobs( 'pending' ) );
	}

	public function test_without_the_extension_it_is_refused(): void {
		$install = $this->composer( [ 'install' ], Stack::without_extension() );

		$this->assertNotSame( 0, $install->exit_code() );
		$this->assertStringContainsString( 'ext-queuety', $install->stderr() );
	}

	/** A stub's empty dispatch() would lose work. */
	public function test_the_stubs_are_there_for_tools_and_never_stand_in_for_the_extension(): void {
		$this->composer( [ 'install', '--optimize-autoloader', '--ignore-platform-req=ext-queuety' ], Stack::without_extension() )->finish();
		$snippet = new Snippet( "require '$this->vendor/autoload.php'; return [ class_exists( Queuety::class ), trait_exists( 'Queuety\\Dispatchable' ) ];" );

		$this->assertSame( [ false, true ], $snippet->result( new Process( [ PHP_BINARY, $snippet->file ], Stack::without_extension() ) ) );
		$this->assertFileExists( "$this->vendor/queuety/native/php-stubs/Queuety.php" );
	}

	public function test_a_must_use_plugin_can_load_it_from_the_vendor_folder(): void {
		$this->composer( [ 'install' ] )->finish();
		$this->site->load( "$this->vendor/autoload.php" );
		$this->site->load( "$this->vendor/queuety/native/wp-plugin/queuety.php" );

		$id = $this->site->evaluate( 'return Queuety::workflow( "composer" )->then( Handlers\First::class )->dispatch();', [], '--skip-plugins' );
		$this->site->wp( 'queuety', 'flush', '--skip-plugins' );

		$this->assert_completed_cleanly( $id, 1 );
	}

	private function composer( array $arguments, array $env = [] ): Process {
		$env += [ 'COMPOSER_HOME' => Scratch::path( 'home' ), 'COMPOSER_DISABLE_NETWORK' => '1', 'COMPOSER_ALLOW_SUPERUSER' => '1' ];
		return new Process( [ 'composer', '--no-interaction', '--working-dir', Scratch::path( '' ), ...$arguments ], $env );
	}
}

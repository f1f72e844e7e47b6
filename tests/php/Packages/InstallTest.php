<?php

declare(strict_types=1);

namespace QueuetyTests\Packages;

use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/**
 * Installs the last commit as a user does, on a site that has no Queuety plugin.
 *
 * @group packages
 */
final class InstallTest extends TestCase {
	private Machine $machine;
	private string $clone;
	private string $plugin;

	public static function setUpBeforeClass(): void {
		0 === posix_geteuid() || self::markTestSkipped( 'Installing needs root.' );
	}

	protected function choose_site(): Site {
		$this->clone = Checkout::fresh();
		$site        = ( new Site( uniqid( 'install' ) ) )->create( "$this->clone/wp-plugin" );
		$site->wp( 'plugin', 'deactivate', 'queuety' );
		unlink( $this->plugin = "$site->folder/wp-content/plugins/queuety" );
		return $site;
	}

	protected function setUp(): void {
		parent::setUp();
		$this->db->drop_tables();
		$this->machine = new Machine();
		$this->assertSame( [], $this->machine->loaded_in() );
	}

	public function test_the_zip_and_the_deb_run_a_workflow_and_leave_the_real_machine_alone(): void {
		$before        = glob( '/etc/php/*/*/conf.d/*' );
		[ $zip, $deb ] = $this->dist();

		$this->machine->run( 'dpkg', '--install', $deb );
		$this->machine->wp( $this->site, 'plugin', 'install', $zip, '--activate' );

		$this->assert_a_workflow_runs();
		$this->assertFileExists( "$this->plugin/LICENSE" );
		$this->assertSame( $before, glob( '/etc/php/*/*/conf.d/*' ) );
	}

	public function test_the_deb_respects_the_administrator_and_removes_cleanly(): void {
		$deb     = $this->dist()[1];
		$package = 'php' . Machine::PHP . '-queuety';
		$this->assertMatchesRegularExpression( '/phpapi-\d+, libc6 \(>= /', $this->machine->run( 'dpkg-deb', '--field', $deb, 'Depends' ) );

		$this->machine->run( 'dpkg', '--install', $deb );
		$this->machine->run( 'dpkg', '--remove', $package );
		$this->assertSame( [], $this->machine->loaded_in() );

		$this->machine->run( 'dpkg', '--install', $deb );
		$this->assertSame( [ 'cli', 'fpm' ], $this->machine->loaded_in() );

		$this->machine->run( '/usr/sbin/phpdismod', '-s', 'fpm', 'queuety' );
		$this->machine->run( 'dpkg', '--install', $deb );
		$this->assertSame( [ 'cli' ], $this->machine->loaded_in() );

		$this->machine->run( 'dpkg', '--purge', $package );
		$this->assertSame( '', $this->machine->run( 'find', '/etc/php', '/usr/lib/php', '/usr/lib/systemd', '/var/lib/php', '-name', '*queuety*' ) );
	}

	/** It compiles the clone, unless QUEUETY_EXTENSION names a build. Only the compiled dependencies are borrowed. */
	public function test_make_install_from_a_fresh_clone_runs_a_workflow(): void {
		pcntl_alarm( 1900 );
		if ( ! getenv( 'QUEUETY_EXTENSION' ) ) {
			mkdir( "$this->clone/target" );
			$this->machine->run( 'cp', '-a', Stack::project( 'target/release' ), "$this->clone/target" );
			unlink( "$this->clone/target/release/libqueuety.so" );
		}

		// ext-php-rs is compiled again under any other PATH than the one that built it.
		$path = getenv( 'QUEUETY_BUILD_PATH' ) ?: getenv( 'PATH' );
		$this->machine->start( "PATH=$path", 'make', '-C', $this->clone, 'install' )->finish( 1800 );
		$this->machine->run( 'cp', '-r', "$this->clone/wp-plugin", $this->plugin );
		Checkout::remove( $this->clone );
		$this->machine->wp( $this->site, 'plugin', 'activate', 'queuety' );

		$this->assert_a_workflow_runs();
	}

	/** Returns the zip and the .deb, and removes the clone that made them. */
	private function dist(): array {
		$this->machine->run( 'make', '-C', $this->clone, 'dist', 'QUEUETY_EXTENSION=' . Stack::path( 'queuety.so' ) );
		rename( "$this->clone/dist", $dist = Scratch::path( 'dist' ) );
		Checkout::remove( $this->clone );
		return [ glob( "$dist/queuety-*.zip" )[0], glob( "$dist/*.deb" )[0] ];
	}

	/** Dispatched by a web request, run by the command line. */
	private function assert_a_workflow_runs(): void {
		$id = $this->machine->start_fpm( $this->site )->evaluate(
			'return Queuety::workflow( "installed" )->then( Handlers\First::class )->then( Handlers\Second::class )->dispatch();'
		);
		$this->machine->wp( $this->site, 'queuety', 'flush' );

		$this->assert_completed_cleanly( $id, 2 );
		$this->assertSame( [ 'First', 'Second' ], Journal::names() );
	}
}

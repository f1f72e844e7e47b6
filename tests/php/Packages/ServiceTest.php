<?php

declare(strict_types=1);

namespace QueuetyTests\Packages;

use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Gated;
use QueuetyTests\Support\Gate;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

/** @group packages */
final class ServiceTest extends TestCase {
	private const UNIT = 'packaging/queuety-worker@.service';

	public function test_supervisor_runs_the_workers_and_lets_a_handler_finish_when_it_stops(): void {
		$example = strtr(
			file_get_contents( Stack::project( 'packaging/supervisor.conf' ) ),
			[ '/var/www/site' => $this->site->folder, 'www-data' => posix_getpwuid( posix_geteuid() )['name'] ]
		);
		$config  = Scratch::file( "[supervisord]\nnodaemon=true\nlogfile=%(here)s/log\npidfile=%(here)s/pid\nchildlogdir=%(here)s\n$example" );
		$service = new Process( [ 'supervisord', '--configuration', $config ] );
		$this->await_workers( $service, 2 );
		$id = $this->workflow( Gated::class )->dispatch();
		Journal::await( 'Gated' );

		$service->signal( SIGTERM );
		Wait::until( static fn () => str_contains( $service->stdout(), 'waiting for queuety to die' ), 'Supervisor to begin stopping' );
		Gate::open();

		$this->assertStringContainsString( 'stopped: queuety (exit status 0)', $service->finish() );
		$this->assert_completed_cleanly( $id, 1 );
	}

	public function test_systemd_accepts_the_unit(): void {
		is_executable( '/usr/bin/systemd-analyze' ) || $this->markTestSkipped( 'This machine has no systemd.' );
		copy( Stack::project( self::UNIT ), $instance = Scratch::path( 'queuety-worker@var-www-site.service' ) );

		$verify = new Process( [ 'systemd-analyze', 'verify', $instance ] );

		$this->assertSame( 0, $verify->exit_code(), (string) $verify );
		$this->assertStringNotContainsString( 'queuety', $verify->stderr() );
	}

	public function test_the_command_of_the_unit_runs_the_workers(): void {
		preg_match( '/^Environment=(.+)\nExecStart=(.+)$/m', file_get_contents( Stack::project( self::UNIT ) ), $unit );
		$service = new Process( [ 'sh', '-c', "export $unit[1]; exec " . str_replace( '%f', $this->site->folder, $unit[2] ) ] );

		$this->await_workers( $service, 2 );
		$this->await_status( $this->workflow( First::class )->dispatch(), 'completed' );

		$this->assertSame( 0, $service->signal( SIGTERM )->exit_code() );
	}
}

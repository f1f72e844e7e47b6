<?php

declare(strict_types=1);

namespace QueuetyTests\Scripts;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/** What a user reads whose Rust or Node.js is too old or missing. */
final class VersionsTest extends TestCase {
	/**
	 * @testWith ["build", "cargo", "cargo 1.99.0 (0123abcd 2026-09-01)", "Rust 1.100 or later is needed, and %s/cargo is 1.99.0"]
	 *           ["build", "cargo", null, "Rust 1.100 or later is needed, and there is no working cargo"]
	 *           ["site", "node", "v25.9.0", "Node.js 26 or later is needed, and %s/node is 25.9.0"]
	 *           ["site", "node", "v8.17.0", "Node.js 26 or later is needed, and %s/node is 8.17.0"]
	 *           ["site", "node", null, "Node.js 26 or later is needed, and there is no working node"]
	 */
	public function test_make_stops_and_names_the_version_that_it_needs( string $target, string $program, ?string $version, string $message ): void {
		$env  = [ 'PATH' => $this->path_with( $program, $version ), 'MAKEFLAGS' => '' ];
		$make = new Process( [ 'env', '-u', 'QUEUETY_EXTENSION', 'make', '-C', Stack::project( '' ), $target ], $env );

		$this->assertSame( 2, $make->exit_code(), (string) $make );
		$this->assertStringMatchesFormat( "error: $message%a", $make->stderr() );
	}

	/**
	 * @testWith ["rust", "cargo", "cargo 1.100.0 (0123abcd 2026-11-01)"]
	 *           ["rust", "cargo", "cargo 1.102.0-nightly (0123abcd 2026-12-01)"]
	 *           ["node", "node", "v26.0.0"]
	 *           ["node", "node", "v100.1.0"]
	 */
	public function test_that_version_or_a_later_one_is_accepted( string $tool, string $program, string $version ): void {
		$check = new Process( [ Stack::project( 'scripts/check-version.sh' ), $tool ], [ 'PATH' => $this->path_with( $program, $version ) ] );

		$this->assertSame( [ 0, '' ], [ $check->exit_code(), $check->stderr() ] );
	}

	/** A PATH with the basic commands, and with the program if it has a version. */
	private function path_with( string $program, ?string $version ): string {
		mkdir( $folder = Scratch::path( 'bin' ) );
		foreach ( [ 'bash', 'dirname', 'env', 'grep', 'head', 'make', 'realpath', 'sed', 'sort' ] as $command ) {
			symlink( "/usr/bin/$command", "$folder/$command" );
		}
		if ( null !== $version ) {
			file_put_contents( "$folder/$program", "#!/bin/sh\necho '$version'\n" );
			chmod( "$folder/$program", 0755 );
		}
		return $folder;
	}
}

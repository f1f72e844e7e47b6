<?php

declare(strict_types=1);

namespace QueuetyTests\Docs;

use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/** Holds the manual to the product. Page describes how examples are written. */
final class ManualTest extends TestCase {
	public static function pages(): array {
		$paths = [ Stack::project( 'README.md' ), ...glob( Stack::project( 'docs/*.md' ) ) ];
		return array_combine( array_map( basename( ... ), $paths ), array_map( static fn ( string $path ) => [ file_get_contents( $path ), $path ], $paths ) );
	}

	public static function pages_with_examples(): array {
		return array_filter( self::pages(), static fn ( array $page ) => str_contains( $page[0], '```php' ) );
	}

	/** @dataProvider pages_with_examples */
	public function test_the_examples_run_and_give_the_results_shown( string $markdown ): void {
		$page = new Page( $markdown );

		$this->assert_runs( $this->site->start( 'eval-file', $page->script, '--use-include' ) );
		foreach ( $page->programs as $program ) {
			$autoload = 'auto_prepend_file=' . Stack::project( 'tests/php/autoload.php' );
			$this->assert_runs( new Process( [ PHP_BINARY, '-d', $autoload, $program ], $this->environment() ) );
		}

		$this->assertSame( [], array_diff( $page->files, Journal::await( 'end' )->data ), 'These files were never loaded.' );
		$this->assertEqualsCanonicalizing( $page->claims, array_unique( array_column( Journal::data( 'claim' ), 0 ) ), 'Not every result was reached.' );
		foreach ( Journal::data( 'claim' ) as [ $line, $actual, $shown ] ) {
			$this->assertSame( $shown, $actual, "Line $line" );
		}
	}

	public function test_every_link_leads_to_a_file_and_the_readme_lists_every_page(): void {
		$broken = [];
		foreach ( self::pages() as $name => [ $markdown, $path ] ) {
			preg_match_all( '/\]\((?!https?:|#)([^)#]+)/', $markdown, $links );
			$broken[ $name ] = array_filter( $links[1], static fn ( string $link ) => ! file_exists( dirname( $path ) . "/$link" ) );
			if ( 'README.md' !== $name ) {
				$this->assertStringContainsString( "(docs/$name)", self::pages()['README.md'][0] );
			}
		}
		$this->assertSame( [], array_filter( $broken ) );
	}

	private function assert_runs( Process $process ): void {
		$this->assertSame( [ 0, '' ], [ $process->exit_code(), $process->stderr() ], (string) $process );
	}

	private function environment(): array {
		$login = $this->credentials();
		return [ 'DB_HOST' => $login['host'], 'DB_NAME' => $login['dbname'], 'DB_USER' => $login['user'], 'DB_PASSWORD' => $login['password'] ]
			+ [ 'DB_PREFIX' => $login['prefix'] ];
	}
}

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

	/** @dataProvider pages */
	public function test_no_example_escapes_by_the_way_it_is_fenced( string $markdown ): void {
		preg_match_all( '/^\h*(?:```|~~~)(.*)$/m', $markdown, $fences );
		$languages = array_column( array_chunk( $fences[1], 2 ), 0 );

		$this->assertSame( [], array_diff( $languages, [ 'php', 'sh', 'text', 'ini', 'json', 'sql' ] ) );
		$this->assertCount( preg_match_all( Page::BLOCK, $markdown ), array_keys( $languages, 'php', true ) );
	}

	/** @dataProvider pages */
	public function test_the_readme_lists_the_page_and_its_links_lead_somewhere( string $markdown, string $path ): void {
		preg_match_all( '/\]\((?!https?:)([^)#]*)#?([^)]*)\)/', $markdown, $links, PREG_SET_ORDER );
		$broken = array_filter(
			$links,
			static function ( array $link ) use ( $path ): bool {
				$target = '' === $link[1] ? $path : dirname( $path ) . "/$link[1]";
				return ! file_exists( $target ) || ( '' !== $link[2] && ! in_array( $link[2], self::anchors( $target ), true ) );
			}
		);

		$this->assertSame( [], array_column( $broken, 0 ) );
		if ( 'README.md' !== basename( $path ) ) {
			$this->assertStringContainsString( '(docs/' . basename( $path ) . ')', self::pages()['README.md'][0] );
		}
	}

	/** The names that GitHub gives a page's headings. */
	private static function anchors( string $path ): array {
		preg_match_all( '/^#+ (.+)$/m', strtolower( file_get_contents( $path ) ), $headings );
		return str_replace( ' ', '-', preg_replace( '/[^\w -]/', '', $headings[1] ) );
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

<?php

declare(strict_types=1);

namespace QueuetyTests\Docs;

use QueuetyTests\Support\Scratch;

/**
 * The `php` blocks of a Markdown page, written out as files in which every line keeps its number.
 *
 * - Blocks without an opening tag make one script, which runs in WordPress.
 * - A block that starts with `<?php // <path>` is saved under that path, beside the script, which must load it.
 * - Any other block that starts with `<?php` runs by itself in plain PHP, with the DB_* settings in its environment.
 * - A line `<expression>; // => <PHP literal>` claims that the two are identical.
 */
final class Page {
	public const BLOCK = '/^\h*```php\n(.*?)^\h*```$/ms';

	private const CLAIM = '~^\h*(\S.*?);\h*// => (.+)$~m';

	public readonly string $script;
	/** @var list<string> */
	public readonly array $programs;
	/** @var list<string> */
	public readonly array $files;
	/** @var list<int> The numbers of the lines that make a claim. */
	public readonly array $claims;

	public function __construct( string $markdown ) {
		preg_match_all( self::BLOCK, $markdown, $blocks, PREG_OFFSET_CAPTURE );
		[ $script, $programs, $files ] = [ '<?php ', [], [] ];

		foreach ( $blocks[1] as [ $code, $offset ] ) {
			$above = substr_count( $markdown, "\n", 0, $offset );
			$code  = preg_replace( self::CLAIM, '\QueuetyTests\Support\Journal::record( "claim", [ __LINE__, $1, $2 ] );', $code );
			$whole = '<?php' . str_repeat( "\n", $above ) . substr( $code, strlen( '<?php' ) );
			if ( preg_match( '~^<\?php // (\S+\.php)\n~', $code, $path ) ) {
				$files[] = self::save( $path[1], $whole );
			} elseif ( str_starts_with( $code, '<?php' ) ) {
				$programs[] = self::save( "program-$above.php", $whole );
			} else {
				$script .= str_repeat( "\n", $above - substr_count( $script, "\n" ) ) . $code;
			}
		}

		$this->script   = self::save( 'page.php', $script . '\QueuetyTests\Support\Journal::record( "end", get_included_files() );' );
		$this->programs = $programs;
		$this->files    = $files;
		$this->claims   = array_keys( preg_grep( '~// =>~', explode( "\n", "\n$markdown" ) ) );
	}

	private static function save( string $name, string $code ): string {
		$path = Scratch::path( $name );
		is_dir( dirname( $path ) ) || mkdir( dirname( $path ), recursive: true );
		file_put_contents( $path, $code );
		return realpath( $path );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** A WordPress site of the stack, reached through WP-CLI. */
final class Site {
	public readonly string $folder;
	private array $constants = [];
	private array $added     = [];

	/**
	 * @param array $env       For every command.
	 * @param array $php_flags For PHP itself, such as `-d name=value`.
	 */
	public function __construct( public readonly string $name = 'site', private readonly array $env = [], private readonly array $php_flags = [] ) {
		$this->folder = Stack::path( $name );
	}

	/** Installs the site, unless an earlier test did. */
	public function create( string $plugin, string ...$options ): self {
		if ( ! is_dir( $this->folder ) ) {
			( new Process( [ Stack::project( 'scripts/create-site.sh' ), $this->name, $plugin, ...$options ], $this->env ) )->finish();
		}
		return $this;
	}

	/** The same site, under a PHP that is started differently. */
	public function using( array $env = [], array $php_flags = [] ): self {
		return new self( $this->name, $env + $this->env, [ ...$this->php_flags, ...$php_flags ] );
	}

	/** Gives Queuety tables that nothing has used yet, and returns a connection that names them. */
	public function fresh_tables(): Database {
		return $this->use_tables( new Database( "wordpress_$this->name", 'wp_t' . bin2hex( random_bytes( 3 ) ) . '_' ) );
	}

	public function use_tables( Database $db ): Database {
		$this->define( [ 'QUEUETY_TABLE_PREFIX' => substr( $db->prefix, strlen( 'wp_' ) ) . 'queuety_' ] );
		return $db;
	}

	/** Sets wp-config.php constants for processes that start from now on. Null removes one. */
	public function define( array $constants ): void {
		$this->constants = array_filter( $constants + $this->constants, static fn ( mixed $value ) => null !== $value );
		rename( Scratch::file( json_encode( $this->constants ) ), "$this->folder/constants.json" );
	}

	/** Adds a must-use plugin that loads a file, and returns the plugin's path. */
	public function load( string $file ): string {
		return $this->add( sprintf( 'mu-plugins/%03d-%s', count( $this->added ), uniqid() . '.php' ), $file );
	}

	/** Loads a copy of the plugin that claims that version. Commands then need `--skip-plugins`. */
	public function load_plugin_as( string $version ): void {
		$plugin = Scratch::path( 'plugin' );
		( new Process( [ 'cp', '-r', Stack::project( 'wp-plugin' ), $plugin ] ) )->finish();
		file_put_contents( "$plugin/queuety.php", preg_replace( '/Version: +\K\S+/', $version, file_get_contents( "$plugin/queuety.php" ), 1 ) );
		$this->load( "$plugin/queuety.php" );
	}

	/** Adds a file to wp-content that loads another, and returns its path. */
	public function add( string $name, string $file ): string {
		$path = "$this->folder/wp-content/$name";
		rename( Scratch::file( '<?php require_once ' . var_export( $file, true ) . ';' ), $path );
		return $this->added[] = $path;
	}

	/** Undoes define(), load() and add(). */
	public function restore(): void {
		array_map( unlink( ... ), array_filter( [ ...$this->added, "$this->folder/constants.json" ], file_exists( ... ) ) );
		$this->added     = [];
		$this->constants = [];
	}

	public function start( string|int ...$arguments ): Process {
		return new Process( [ PHP_BINARY, ...$this->php_flags, getenv( 'QUEUETY_WP_CLI' ), "--path=$this->folder", ...$arguments ], $this->env );
	}

	/** Runs a command that must succeed, and returns its output. */
	public function wp( string|int ...$arguments ): string {
		return $this->start( ...$arguments )->finish();
	}

	public function json( string|int ...$arguments ): array {
		return json_decode( $this->wp( ...[ ...$arguments, '--format=json' ] ), true, flags: JSON_THROW_ON_ERROR );
	}

	/** Runs a snippet in WordPress and returns what it returns. */
	public function evaluate( string $code, array $variables = [], string ...$options ): mixed {
		$snippet = new Snippet( $code, $variables );
		return $snippet->result( $this->start( 'eval-file', $snippet->file, '--use-include', ...$options ) );
	}
}

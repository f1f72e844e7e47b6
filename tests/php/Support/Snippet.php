<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use RuntimeException;

/** PHP code for another process. It can name `Queuety`, `Handlers\...` and `Support\...`, and return a value. */
final class Snippet {
	public readonly string $file;

	/** @param string $before Code that runs first, in the global scope. */
	public function __construct( string $code, array $variables = [], string $before = '' ) {
		$autoload   = var_export( Stack::project( 'tests/php/autoload.php' ), true );
		$variables  = var_export( $variables, true );
		$this->file = Scratch::file(
			<<<PHP
			<?php
			use Queuety\\Queuety, QueuetyTests\\Handlers, QueuetyTests\\Support;
			require_once $autoload;
			$before
			file_put_contents( __FILE__ . '.result', serialize( ( static function () { extract( $variables ); $code } )() ) );
			PHP,
			'.php'
		);
	}

	/** Waits for the process that runs the snippet, and returns what the snippet returned. */
	public function result( Process $process, float $seconds = 300 ): mixed {
		$process->finish( $seconds );
		return file_exists( "$this->file.result" )
			? unserialize( file_get_contents( "$this->file.result" ) )
			: throw new RuntimeException( "A snippet did not return.\n$process" );
	}
}

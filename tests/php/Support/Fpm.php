<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** Requests to a site through PHP-FPM. */
final class Fpm {
	private readonly string $socket;

	public function __construct( private readonly Site $site, ?string $socket = null ) {
		$this->socket = $socket ?? Stack::path( 'fpm.sock' );
	}

	/** Starts another PHP-FPM, which lasts until the test ends. */
	public static function start( Site $site, array $env ): self {
		$binary = '/usr/sbin/php-fpm' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
		$config = Stack::project( 'scripts/site/php-fpm.conf' );
		$socket = Scratch::path( 'fpm.sock' );
		new Process( [ $binary, '--nodaemonize', '--allow-to-run-as-root', '--fpm-config', $config ], $env + [ 'QUEUETY_STACK' => dirname( $socket ) ] );
		Wait::until( static fn () => file_exists( $socket ), 'PHP-FPM to listen' );
		return new self( $site, $socket );
	}

	/** Returns the headers and the body. There is a Status header only when it is not 200. */
	public function get( string $path, array $parameters = [] ): string {
		$file = $this->site->folder . $path;
		return $this->send( $file, $parameters + [ 'SCRIPT_NAME' => $path, 'REQUEST_URI' => str_replace( 'index.php', '', $path ) ] )->finish();
	}

	/** Runs a snippet in a request that has loaded WordPress, and returns what it returns. */
	public function evaluate( string $code, array $variables = [] ): mixed {
		$snippet = $this->snippet( $code, $variables );
		return $snippet->result( $this->send( $snippet->file ), 60 );
	}

	/** Starts such a request, for a snippet that need not return. */
	public function begin( string $code ): Process {
		return $this->send( $this->snippet( $code, [] )->file );
	}

	private function snippet( string $code, array $variables ): Snippet {
		return new Snippet( $code, $variables, "require '{$this->site->folder}/wp-load.php';" );
	}

	/** The client sends its whole environment, which is how a request finds the test's scratch folder. */
	private function send( string $file, array $parameters = [] ): Process {
		return new Process(
			[ 'cgi-fcgi', '-bind', '-connect', $this->socket ],
			$parameters + [
				'SCRIPT_FILENAME' => $file,
				'REQUEST_METHOD'  => 'GET',
				'REQUEST_URI'     => '/',
				'SERVER_PROTOCOL' => 'HTTP/1.1',
				'SERVER_NAME'     => 'localhost',
				'HTTP_HOST'       => 'localhost',
				'REMOTE_ADDR'     => '127.0.0.1',
			]
		);
	}
}

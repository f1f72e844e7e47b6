<?php

declare(strict_types=1);

namespace QueuetyTests\Operations;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Wait;

/** A web server on loopback, whose requests are in the journal under their paths. */
final class Endpoint {
	public readonly string $url;

	public function __construct() {
		$server    = new Process( [ PHP_BINARY, '-S', '127.0.0.1:0', __DIR__ . '/Fixtures/router.php' ] );
		$this->url = Wait::until( static fn () => preg_match( '~http://127\.0\.0\.1:\d+~', $server->stderr(), $found ) ? $found[0] : null, 'the endpoint' );
	}

	/** Lets an offline site reach this server and no other. Unless `$trusted`, the safe HTTP API still has its say. */
	public function open_to( Site $site, bool $trusted = true ): self {
		$code = <<<'PHP'
			$ours = static fn ( string $to ): bool => str_starts_with( $to, "$url/" );
			defined( 'WP_ACCESSIBLE_HOSTS' ) || define( 'WP_ACCESSIBLE_HOSTS', '127.0.0.1' );
			add_filter( 'pre_http_request', static fn ( $answer, $arguments, $to ) => $ours( $to ) ? false : $answer, 99, 3 );
			add_filter( 'http_request_host_is_external', static fn ( $is, $host, $to ) => $is || ( $trusted && $ours( $to ) ), 10, 3 );
			add_filter( 'http_allowed_safe_ports', static fn ( $ports ) => [ ...$ports, parse_url( $url, PHP_URL_PORT ) ] );
			PHP;
		$site->load( Scratch::file( "<?php \$url = '$this->url'; \$trusted = " . var_export( $trusted, true ) . "; $code", '.php' ) );
		return $this;
	}
}

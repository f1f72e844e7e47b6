<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use DOMDocument;
use DOMXPath;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

/** Serves the site on loopback. Any warning that a page causes fails its test. */
abstract class AdminTestCase extends TestCase {
	protected string $origin;
	protected string $cookie;
	private Process $server;

	protected function setUp(): void {
		parent::setUp();
		$flags        = [ '-d', 'log_errors=1', '-d', 'error_log=', '-d', 'opcache.file_cache_only=0' ];
		$this->server = new Process( [ PHP_BINARY, ...$flags, '-S', '127.0.0.1:0', '-t', $this->site->folder ] );
		$this->origin = Wait::until( fn () => preg_match( '~http://[\d.:]+~', $this->server->stderr(), $found ) ? $found[0] : null, 'the web server' );
		$this->site->define( [ 'WP_HOME' => $this->origin, 'WP_SITEURL' => $this->origin, 'WP_DEBUG' => true, 'WP_DEBUG_DISPLAY' => false ] );
		$this->site->load( Scratch::file( '<?php add_filter( "pre_option_show_avatars", "__return_zero" );' ) );
		$this->cookie = $this->log_in( '1' );
	}

	protected function assertPostConditions(): void {
		$this->assertSame( [], preg_grep( '/PHP (Warning|Notice|Deprecated|Fatal).*(\/wp-plugin\/|list-table)/', explode( "\n", $this->server->stderr() ) ) );
	}

	/** @param string $user An expression that gives a user's id. */
	protected function log_in( string $user ): string {
		return $this->fpm->evaluate(
			"\$user = $user; \$end = time() + 600; \$token = WP_Session_Tokens::get_instance( \$user )->create( \$end );" .
			'$cookie = fn ( $scheme ) => rawurlencode( wp_generate_auth_cookie( $user, $end, $scheme, $token ) );' .
			'return AUTH_COOKIE . "=" . $cookie( "auth" ) . "; " . LOGGED_IN_COOKIE . "=" . $cookie( "logged_in" );'
		);
	}

	protected function url( array $query = [] ): string {
		return "$this->origin/wp-admin/tools.php?" . http_build_query( [ 'page' => 'queuety' ] + $query );
	}

	/** Returns the status and the body, after any redirect. */
	protected function request( array $query, ?array $posted = null ): array {
		$request = curl_init( $this->url( $query ) );
		curl_setopt_array( $request, [ CURLOPT_RETURNTRANSFER => true, CURLOPT_FOLLOWLOCATION => true, CURLOPT_COOKIE => $this->cookie, CURLOPT_PROXY => '' ] );
		if ( null !== $posted ) {
			curl_setopt( $request, CURLOPT_POSTFIELDS, http_build_query( $posted ) );
		}
		$body = curl_exec( $request );
		return [ curl_getinfo( $request, CURLINFO_RESPONSE_CODE ), $body ];
	}

	/** The text of each node that an XPath finds on a screen. */
	protected function find( string $path, array $query = [] ): array {
		return self::texts( $this->request( $query )[1], $path );
	}

	protected function nonce(): string {
		return $this->find( '//input[@name="queuety_nonce"]/@value', [ 'tab' => 'workflows' ] )[0];
	}

	/** Posts a form, and returns the notices that follow. */
	protected function post( array $fields ): string {
		$page = $this->request( [ 'tab' => 'workflows' ], $fields + [ 'queuety_nonce' => $this->nonce() ] )[1];
		return implode( "\n", self::texts( $page, '//*[@role="status"]' ) );
	}

	public static function texts( string $html, string $path ): array {
		$document = new DOMDocument();
		$document->loadHTML( "<?xml encoding='UTF-8'>$html", LIBXML_NOERROR | LIBXML_NOWARNING );
		$nodes = ( new DOMXPath( $document ) )->query( '//div[@class="wrap queuety"]' . $path );
		return array_map( static fn ( $node ) => trim( $node->textContent ), iterator_to_array( $nodes ) );
	}
}

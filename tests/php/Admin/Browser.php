<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Wait;
use RuntimeException;

/** Headless Chromium, driven over WebDriver. It can resolve no host but this one. */
final class Browser {
	public const TAB   = "\u{e004}";
	public const ENTER = "\u{e007}";

	private string $url;

	public function __construct() {
		$driver    = new Process( [ 'chromedriver', '--port=0' ], [ 'TMPDIR' => getenv( 'QUEUETY_STACK' ) ] );
		$port      = Wait::until( static fn () => preg_match( '/successfully on port (\d+)/', $driver->stdout(), $found ) ? $found[1] : null, 'chromedriver' );
		$this->url = "http://127.0.0.1:$port/session";
		$arguments = [
			'--headless',
			'--no-sandbox',
			'--disable-gpu',
			'--disable-dev-shm-usage',
			'--hide-scrollbars',
			'--no-proxy-server',
			'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
			'--window-size=1440,1000',
			'--user-data-dir=' . Scratch::path( 'chromium' ),
		];
		$options   = [ 'goog:chromeOptions' => [ 'args' => $arguments ], 'goog:loggingPrefs' => [ 'browser' => 'SEVERE' ] ];

		$this->url .= '/' . $this->send( '', [ 'capabilities' => [ 'alwaysMatch' => $options ] ] )['sessionId'];
	}

	public function open( string $url ): void {
		$this->send( '/url', [ 'url' => $url ] );
	}

	public function evaluate( string $expression, mixed ...$arguments ): mixed {
		return $this->send( '/execute/sync', [ 'script' => "return $expression", 'args' => $arguments ] );
	}

	/** @return list<string> What each matching element shows. */
	public function texts( string $selector ): array {
		return $this->evaluate( '[ ...document.querySelectorAll( arguments[0] ) ].map( ( it ) => it.innerText.trim() )', $selector );
	}

	public function click( string $selector ): void {
		$this->send( $this->element( $selector ) . '/click', [] );
	}

	public function type( string $selector, string $text ): void {
		$this->send( $this->element( $selector ) . '/clear', [] );
		$this->send( $this->element( $selector ) . '/value', [ 'text' => $text ] );
	}

	public function press( string $key ): void {
		$strokes = [ [ 'type' => 'keyDown', 'value' => $key ], [ 'type' => 'keyUp', 'value' => $key ] ];
		$this->send( '/actions', [ 'actions' => [ [ 'type' => 'key', 'id' => 'keyboard', 'actions' => $strokes ] ] ] );
	}

	public function answer_dialog( bool $yes ): void {
		$this->send( $yes ? '/alert/accept' : '/alert/dismiss', [] );
	}

	/** Does something that loads a page, and waits for that page. */
	public function navigate( callable $action ): void {
		$this->evaluate( 'window.isOld = true' );
		$action();
		Wait::until( fn () => $this->evaluate( '! window.isOld && "complete" === document.readyState' ), 'the next page', 30, 0.05 );
	}

	public function follow( string $selector ): void {
		$this->navigate( fn () => $this->click( $selector ) );
	}

	/** @return list<string> Errors of scripts, and files that did not load. */
	public function errors(): array {
		return array_column( $this->send( '/se/log', [ 'type' => 'browser' ] ), 'message' );
	}

	/** The whole page, as a PNG. */
	public function screenshot( int $width = 1440 ): string {
		$size = fn ( int $height ) => $this->send(
			'/goog/cdp/execute',
			[
				'cmd'    => 'Emulation.setDeviceMetricsOverride',
				'params' => [ 'width' => $width, 'height' => $height, 'deviceScaleFactor' => 1, 'mobile' => false ],
			]
		);
		$size( 600 );
		$size( $this->evaluate( 'document.documentElement.scrollHeight' ) );
		return base64_decode( $this->send( '/screenshot' ) );
	}

	private function element( string $selector ): string {
		return '/element/' . current( $this->send( '/element', [ 'using' => 'css selector', 'value' => $selector ] ) );
	}

	private function send( string $path, ?array $body = null ): mixed {
		$request = curl_init( $this->url . $path );
		curl_setopt_array( $request, [ CURLOPT_RETURNTRANSFER => true, CURLOPT_TIMEOUT => 90, CURLOPT_PROXY => '' ] );
		if ( null !== $body ) {
			curl_setopt( $request, CURLOPT_POSTFIELDS, json_encode( (object) $body ) );
		}
		$value = json_decode( curl_exec( $request ) ?: throw new RuntimeException( curl_error( $request ) ), true )['value'];
		return isset( $value['error'] ) ? throw new RuntimeException( "WebDriver $path: {$value['message']}" ) : $value;
	}
}

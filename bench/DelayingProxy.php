<?php

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Server;

/** A loopback proxy to the database that holds back what clients send, and so adds to every round trip. */
final class DelayingProxy {
	/** @var array<int, array{resource, resource, int}> Each socket, where it leads, and its delay in nanoseconds. */
	private array $routes = [];
	/** @var list<array{int, resource, string}> When to write, where and what. An empty string closes. */
	private array $held = [];

	public function __construct( private readonly int $nanoseconds ) {}

	/** Prints its address. */
	public function serve(): never {
		$listener = stream_socket_server( 'tcp://127.0.0.1:0', context: stream_context_create( [ 'socket' => [ 'tcp_nodelay' => true ] ] ) );
		echo stream_socket_get_name( $listener, false );
		while ( true ) {
			$ready = [ $listener, ...array_column( $this->routes, 0 ) ];
			$none  = null;
			stream_select( $ready, $none, $none, 0, $this->held ? max( 0, intdiv( $this->held[0][0] - hrtime( true ), 1000 ) ) : 500000 );
			foreach ( $ready as $socket ) {
				$socket === $listener ? $this->accept( $listener ) : $this->read( ...$this->routes[ (int) $socket ] );
			}
			while ( $this->held && $this->held[0][0] <= hrtime( true ) ) {
				self::write( ...array_slice( array_shift( $this->held ), 1 ) );
			}
		}
	}

	/** @param resource $listener */
	private function accept( $listener ): void {
		$client = stream_socket_accept( $listener );
		$server = stream_socket_client( 'unix://' . ( new Server() )->socket() );
		foreach ( [ [ $client, $server, $this->nanoseconds ], [ $server, $client, 0 ] ] as $route ) {
			stream_set_read_buffer( $route[0], 0 );
			$this->routes[ (int) $route[0] ] = $route;
		}
	}

	/**
	 * @param resource $from
	 * @param resource $to
	 */
	private function read( $from, $to, int $delay ): void {
		$bytes = (string) @fread( $from, 1 << 18 );
		if ( '' === $bytes ) {
			unset( $this->routes[ (int) $from ] );
		}
		if ( $delay > 0 ) {
			$this->held[] = [ hrtime( true ) + $delay, $to, $bytes ];
		} else {
			self::write( $to, $bytes );
		}
	}

	/** @param resource $to */
	private static function write( $to, string $bytes ): void {
		'' === $bytes ? @stream_socket_shutdown( $to, STREAM_SHUT_WR ) : @fwrite( $to, $bytes );
	}
}

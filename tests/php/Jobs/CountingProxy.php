<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Server;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\Wait;

/** A loopback proxy to the database for one client at a time. It records `trip` each time that the client begins to speak. */
final class CountingProxy {
	/** Starts it in another process and returns its address. */
	public static function start(): string {
		$process = new Process( [ PHP_BINARY, ( new Snippet( '\\' . self::class . '::serve();' ) )->file ] );
		return Wait::until( $process->stdout( ... ), 'the proxy to listen' );
	}

	public static function serve(): void {
		$listener = stream_socket_server( 'tcp://127.0.0.1:0' );
		echo stream_socket_get_name( $listener, false );
		while ( true ) {
			self::relay( stream_socket_accept( $listener, -1 ) );
		}
	}

	/** @param resource $client */
	private static function relay( $client ): void {
		$server  = stream_socket_client( 'unix://' . ( new Server() )->socket() );
		$speaker = null;
		while ( ! feof( $client ) && ! feof( $server ) ) {
			$ready = [ $client, $server ];
			$none  = null;
			stream_select( $ready, $none, $none, null );
			$from = reset( $ready );
			if ( $from === $client && $speaker !== $client ) {
				Journal::record( 'trip' );
			}
			$speaker = $from;
			fwrite( $from === $client ? $server : $client, fread( $from, 8192 ) );
		}
	}
}

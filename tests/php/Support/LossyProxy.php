<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

/** A loopback proxy to the database that cuts one connection at a COMMIT, and records `cut` in the journal. */
final class LossyProxy {
	/** The server commits, and the client never hears of it. */
	public const LOSE_REPLY = 'reply';
	/** The server never gets the COMMIT. */
	public const LOSE_REQUEST = 'request';

	/** @var array<int, resource> Each open socket, and below the one it forwards to, by resource id. */
	private array $sockets = [];
	private array $peers   = [];
	/** What each client sent since its last COMMIT. */
	private array $sent = [];
	/** The server socket whose next reply is to be lost. */
	private ?int $doomed = null;
	private bool $armed  = true;

	public function __construct( private readonly string $marker, private readonly string $loss ) {}

	/** Starts it in another process and returns its address. It cuts the first transaction whose SQL holds the marker. */
	public static function start( string $marker, string $loss ): string {
		$snippet = new Snippet( '( new Support\LossyProxy( $marker, $loss ) )->serve();', compact( 'marker', 'loss' ) );
		$process = new Process( [ PHP_BINARY, $snippet->file ] );
		return Wait::until( $process->stdout( ... ), 'the proxy to listen' );
	}

	public function serve(): never {
		$listener = stream_socket_server( 'tcp://127.0.0.1:0' );
		echo stream_socket_get_name( $listener, false );
		while ( true ) {
			$ready = [ $listener, ...$this->sockets ];
			$none  = null;
			stream_select( $ready, $none, $none, null );
			foreach ( $ready as $socket ) {
				if ( $socket === $listener ) {
					$this->accept( $listener );
				} elseif ( isset( $this->sockets[ (int) $socket ] ) ) {
					$this->forward( (int) $socket );
				}
			}
		}
	}

	/** @param resource $listener */
	private function accept( $listener ): void {
		$client = stream_socket_accept( $listener );
		$server = stream_socket_client( 'unix://' . ( new Server() )->socket() );
		foreach ( [ [ $client, $server ], [ $server, $client ] ] as [ $from, $to ] ) {
			stream_set_read_buffer( $from, 0 );
			$this->sockets[ (int) $from ] = $from;
			$this->peers[ (int) $from ]   = (int) $to;
		}
		$this->sent[ (int) $client ] = '';
	}

	private function forward( int $from ): void {
		$bytes = (string) @fread( $this->sockets[ $from ], 1 << 20 );
		$to    = $this->peers[ $from ];
		if ( '' === $bytes ) {
			$this->close( $from, $to );
		} elseif ( $from === $this->doomed ) {
			// The server's side stays open, so that it finishes a COMMIT sent in one batch with other statements.
			$this->close( $to );
		} elseif ( ! $this->is_marked_commit( $from, $bytes ) ) {
			@fwrite( $this->sockets[ $to ], $bytes );
		} elseif ( self::LOSE_REPLY === $this->loss ) {
			fwrite( $this->sockets[ $to ], $bytes );
			$this->doomed = $to;
		} else {
			$this->close( $from, $to );
		}
	}

	private function is_marked_commit( int $from, string $bytes ): bool {
		if ( ! $this->armed || ! isset( $this->sent[ $from ] ) ) {
			return false;
		}
		$sql                 = $this->sent[ $from ] . $bytes;
		$commits             = 1 === preg_match( '/\bCOMMIT\b/i', $bytes );
		$this->sent[ $from ] = $commits ? '' : $sql;
		if ( $commits && preg_match( "/$this->marker|" . bin2hex( $this->marker ) . '/i', $sql ) ) {
			Journal::record( 'cut' );
			$this->armed = false;
		}
		return ! $this->armed;
	}

	private function close( int ...$ids ): void {
		foreach ( $ids as $id ) {
			if ( isset( $this->sockets[ $id ] ) ) {
				fclose( $this->sockets[ $id ] );
				unset( $this->sockets[ $id ] );
			}
		}
	}
}

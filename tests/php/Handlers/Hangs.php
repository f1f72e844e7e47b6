<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use QueuetyTests\Support\Journal;
use Throwable;

/** Takes a minute, in the way that `how` names, unless it is stopped. */
class Hangs extends Recorder {
	protected function act( array $state ): ?array {
		$end = microtime( true ) + 60;
		match ( $state['how'] ) {
			'busy loop'      => $this->spin( $end ),
			'sleep'          => sleep( 60 ),
			'catch-all loop' => $this->spin_and_catch( $end ),
			'catch once'     => $this->catch_once( $end ),
			'socket read'    => $this->read_silence(),
		};
		return null;
	}

	private function spin( float $end ): void {
		while ( microtime( true ) < $end ) {
			continue;
		}
	}

	private function spin_and_catch( float $end ): void {
		while ( microtime( true ) < $end ) {
			$this->catch_once( $end );
		}
	}

	private function catch_once( float $end ): void {
		try {
			$this->spin( $end );
		} catch ( Throwable $error ) {
			Journal::record( 'caught', $error::class );
		}
	}

	private function read_silence(): void {
		$ends = stream_socket_pair( STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0 );
		stream_set_timeout( $ends[0], 60 );
		fread( $ends[0], 1 );
	}
}

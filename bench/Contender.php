<?php

declare(strict_types=1);

namespace QueuetyBench;

use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use RuntimeException;

/** One implementation of Queuety, on a site of its own. */
final class Contender {
	private function __construct( public readonly Site $site, private readonly bool $is_peer ) {
		$site->load( __DIR__ . '/autoload.php' );
	}

	public static function native(): self {
		return new self( new Site(), false );
	}

	public static function peer( string $plugin ): self {
		$site = ( new Site( 'peer', Stack::without_extension() ) )->create( $plugin );
		// Its memory admission would stall the queue.
		$site->define( [ 'QUEUETY_RESOURCE_ADMISSION' => false ] );
		return new self( $site, true );
	}

	/**
	 * Drains a fresh backlog with `flush` or `work`, checks it, and returns steps per second.
	 * The time includes starting PHP and WordPress.
	 */
	public function measure( Scenario $scenario, string $command ): float {
		$db    = $this->site->fresh_tables();
		$class = $scenario::class;
		$size  = $scenario->size( $this->is_peer );
		$ids   = $this->site->evaluate( 'Queuety::ensure_schema(); return ( new $class() )->dispatch( $size );', compact( 'class', 'size' ) );

		$start   = hrtime( true );
		$process = $this->site->start( 'queuety', $command );
		'flush' === $command ? $process->finish( 600 ) : Backlog::await_empty( $db );
		$seconds = ( hrtime( true ) - $start ) / 1e9;
		$process->signal( SIGTERM )->finish();

		$this->site->evaluate( '( new $class() )->verify( $ids );', compact( 'class', 'ids' ) );
		$steps     = $scenario->steps( $size );
		$committed = $db->value( "SELECT COUNT(*) FROM {logs} WHERE event = 'completed'" );
		if ( $committed !== $steps ) {
			throw new RuntimeException( "The log shows $committed results for $steps steps." );
		}
		$db->drop_tables();
		return $steps / $seconds;
	}
}

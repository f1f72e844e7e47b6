<?php

declare(strict_types=1);

namespace Queuety\WordPress;

/** WordPress as it was when a worker began. Each job starts from here, whatever the last one left behind. */
final class Baseline {
	/** No round trip to a database fits into this, so a job that is faster has opened no transaction. */
	private const NO_QUERY_NANOSECONDS = 10_000;

	private readonly int $switches;
	private readonly int $user_id;
	private readonly int $buffers;
	private readonly int $hooks;
	private readonly bool $owns_transactions;
	private readonly bool $flushes_runtime;

	private int $started  = 0;
	private ?int $traffic = null;

	public function __construct( private readonly \wpdb $wpdb ) {
		$this->switches        = count( self::stack( '_wp_switched_stack' ) );
		$this->user_id         = get_current_user_id();
		$this->buffers         = ob_get_level();
		$this->hooks           = count( self::stack( 'wp_current_filter' ) );
		$this->flushes_runtime = wp_cache_supports( 'flush_runtime' );
		// A caller that runs jobs inside its own transaction, as WordPress's test suite does, keeps it.
		$this->owns_transactions = ! Transaction::is_open( $wpdb );
	}

	/** Makes a job see options and posts as they are now. The shared cache is never flushed. */
	public function refresh(): void {
		if ( $this->flushes_runtime ) {
			wp_cache_flush_runtime();
		} else {
			self::empty_drop_in();
		}
		$this->started = (int) hrtime( true );
	}

	public function restore(): void {
		if ( $this->owns_transactions && (int) hrtime( true ) - $this->started > self::NO_QUERY_NANOSECONDS && $this->has_talked() ) {
			Transaction::abandon( $this->wpdb );
			$this->traffic = Transaction::traffic( $this->wpdb );
		}
		while ( ob_get_level() > $this->buffers && ob_end_flush() ) {
			continue;
		}
		while ( count( self::stack( '_wp_switched_stack' ) ) > $this->switches && restore_current_blog() ) {
			continue;
		}
		if ( get_current_user_id() !== $this->user_id ) {
			wp_set_current_user( $this->user_id );
		}
		// An exception inside a hook leaves that hook marked as running.
		if ( count( self::stack( 'wp_current_filter' ) ) > $this->hooks ) {
			$GLOBALS['wp_current_filter'] = array_slice( self::stack( 'wp_current_filter' ), 0, $this->hooks );
		}
		if ( $this->wpdb->queries ) {
			$this->wpdb->queries = [];
		}
		// wpdb appends each failed query to this.
		$GLOBALS['EZSQL_ERROR'] = [];
	}

	/** Spares a job that left the database alone the round trips of a rollback. */
	private function has_talked(): bool {
		return null === $this->traffic || Transaction::traffic( $this->wpdb ) !== $this->traffic;
	}

	/** @return array<array-key, mixed> */
	private static function stack( string $name ): array {
		/** @var array<array-key, mixed> */
		return $GLOBALS[ $name ] ?? [];
	}

	/** Object caches from before WordPress 6.1 keep their runtime copy in a property of this name. */
	private static function empty_drop_in(): void {
		/** @var object $cache */
		$cache = $GLOBALS['wp_object_cache'];
		if ( property_exists( $cache, 'cache' ) ) {
			( new \ReflectionProperty( $cache, 'cache' ) )->setValue( $cache, [] );
		}
	}
}

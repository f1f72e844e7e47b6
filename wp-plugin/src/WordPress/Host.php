<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Connection;
use Queuety\Internal\Runtime;

/** WordPress, as the extension sees it. */
final class Host implements \Queuety\Internal\Host {
	/** @var array<string, Connection> By table prefix. */
	private array $connections = [];

	private ?Baseline $baseline = null;

	public static function wpdb(): \wpdb {
		/** @var \wpdb */
		return $GLOBALS['wpdb'];
	}

	public function connection(): Connection {
		return $this->connection_with( self::wpdb()->prefix );
	}

	public function connection_of( int $site_id ): Connection {
		return $this->connection_with( self::wpdb()->get_blog_prefix( $site_id ) );
	}

	private function connection_with( string $prefix ): Connection {
		$setting = static fn ( string $name ): string => defined( $name ) ? (string) constant( $name ) : '';

		return $this->connections[ $prefix ] ??= new Connection(
			host: $setting( 'DB_HOST' ),
			dbname: $setting( 'DB_NAME' ),
			user: $setting( 'DB_USER' ),
			password: $setting( 'DB_PASSWORD' ),
			prefix: $prefix,
			client_flags: (int) $setting( 'MYSQL_CLIENT_FLAGS' ),
		);
	}

	/**
	 * A site that is deleted from a network takes its tables with it.
	 *
	 * @param array<array-key, string> $tables
	 * @return array<array-key, string>
	 */
	public function add_tables_to_drop( array $tables, int|string $site_id ): array {
		return [ ...$tables, ...Runtime::tables( $this->connection_of( (int) $site_id ) ) ];
	}

	public function before_work(): void {
		$this->baseline = new Baseline( self::wpdb() );
	}

	public function before_job(): void {
		$this->baseline?->refresh();
	}

	public function after_job(): void {
		$this->baseline?->restore();
	}

	public function before_fork(): void {
		self::wpdb()->close();
	}

	public function after_fork(): void {
		self::wpdb()->db_connect();
		// A persistent object cache opens a connection of its own.
		wp_cache_init();
		wp_start_object_cache();
	}
}

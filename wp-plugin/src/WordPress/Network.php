<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Internal\Runtime;
use Queuety\Internal\Conversion;

/** The sites of a multisite network, each of which has tables of its own. */
final class Network {
	/** A site that is deleted takes its tables with it, also those of Queuety 0.22. */
	public static function hook( Host $host ): void {
		$add_tables = static function ( array $tables, int|string $site_id ) use ( $host ): array {
			$connection = $host->connection_of( (int) $site_id );
			return [ ...$tables, ...Conversion::tables( $connection ), ...Runtime::tables( $connection ) ];
		};
		add_filter( 'wpmu_drop_tables', $add_tables, 10, 2 );
	}

	/**
	 * Switches to each site of the network in turn, or stays on the current one.
	 *
	 * @return \Generator<int, string> Their addresses.
	 */
	public static function each_site( bool $network ): \Generator {
		if ( ! $network || ! is_multisite() ) {
			yield home_url();
			return;
		}
		/** @var list<int> $ids */
		$ids = get_sites( [ 'fields' => 'ids', 'number' => 0 ] );
		foreach ( $ids as $id ) {
			switch_to_blog( $id );
			try {
				yield home_url();
			} finally {
				restore_current_blog();
			}
		}
	}

	/**
	 * Read afresh on each call, since a supervisor asks for as long as it runs.
	 *
	 * @return list<\WP_Site>
	 */
	public static function live_sites(): array {
		wp_cache_flush_runtime();
		Host::wpdb()->queries = [];
		// wpdb would end the process if it could not connect again.
		if ( ! Host::wpdb()->check_connection( false ) ) {
			throw new \RuntimeException( 'The list of sites could not be read: the database is away.' );
		}
		/** @var list<\WP_Site> */
		return get_sites( [ 'number' => 0, 'archived' => 0, 'deleted' => 0, 'spam' => 0, 'update_site_meta_cache' => false ] );
	}
}

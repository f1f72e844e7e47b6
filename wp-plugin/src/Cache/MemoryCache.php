<?php

declare(strict_types=1);

namespace Queuety\Cache;

use Queuety\Contracts\Cache;

/** Lasts as long as the request or the worker. Each site has its own keys. */
final class MemoryCache implements Cache {
	/** @var array<string, array<array-key, array{mixed, float}>> Each value with its expiry, by site and key. */
	private array $entries = [];

	public function get( string $key ): mixed {
		return $this->has( $key ) ? $this->entries[ Scope::current() ][ $key ][0] : null;
	}

	public function set( string $key, mixed $value, int $ttl = 0 ): void {
		$this->entries[ Scope::current() ][ $key ] = [ $value, 0 === $ttl ? INF : microtime( true ) + $ttl ];
	}

	public function delete( string $key ): void {
		unset( $this->entries[ Scope::current() ][ $key ] );
	}

	public function has( string $key ): bool {
		if ( ( $this->entries[ Scope::current() ][ $key ][1] ?? 0.0 ) <= microtime( true ) ) {
			$this->delete( $key );
		}
		return isset( $this->entries[ Scope::current() ][ $key ] );
	}

	public function add( string $key, mixed $value, int $ttl = 0 ): bool {
		if ( $this->has( $key ) ) {
			return false;
		}
		$this->set( $key, $value, $ttl );
		return true;
	}

	public function flush(): void {
		unset( $this->entries[ Scope::current() ] );
	}
}

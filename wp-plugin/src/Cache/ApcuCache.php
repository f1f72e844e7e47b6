<?php

declare(strict_types=1);

namespace Queuety\Cache;

use Queuety\Contracts\Cache;

/** Shared by the processes of one PHP-FPM. */
final class ApcuCache implements Cache {
	private const PREFIX = 'queuety:';

	public function get( string $key ): mixed {
		$found = false;
		/** @var mixed $value */
		$value = apcu_fetch( self::PREFIX . $key, $found );
		return $found ? $value : null;
	}

	public function set( string $key, mixed $value, int $ttl = 0 ): void {
		apcu_store( self::PREFIX . $key, $value, $ttl );
	}

	public function delete( string $key ): void {
		apcu_delete( self::PREFIX . $key );
	}

	public function has( string $key ): bool {
		return true === apcu_exists( self::PREFIX . $key );
	}

	public function add( string $key, mixed $value, int $ttl = 0 ): bool {
		return true === apcu_add( self::PREFIX . $key, $value, $ttl );
	}

	public function flush(): void {
		apcu_delete( new \APCUIterator( '/^' . self::PREFIX . '/' ) );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Cache;

use Queuety\Contracts\Cache;

/** Shared by the processes of one PHP-FPM. Each site has its own keys. */
final class ApcuCache implements Cache {
	public function get( string $key ): mixed {
		$found = false;
		/** @var mixed $value */
		$value = apcu_fetch( self::prefix() . $key, $found );
		return $found ? $value : null;
	}

	public function set( string $key, mixed $value, int $ttl = 0 ): void {
		apcu_store( self::prefix() . $key, $value, $ttl );
	}

	public function delete( string $key ): void {
		apcu_delete( self::prefix() . $key );
	}

	public function has( string $key ): bool {
		return true === apcu_exists( self::prefix() . $key );
	}

	public function add( string $key, mixed $value, int $ttl = 0 ): bool {
		return true === apcu_add( self::prefix() . $key, $value, $ttl );
	}

	public function flush(): void {
		apcu_delete( new \APCUIterator( '/^' . self::prefix() . '/' ) );
	}

	private static function prefix(): string {
		return 'queuety:' . Scope::current() . ':';
	}
}

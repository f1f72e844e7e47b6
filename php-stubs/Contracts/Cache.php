<?php

declare(strict_types=1);

namespace Queuety\Contracts;

/** A key-value cache. A `$ttl` of 0 means no expiry. */
interface Cache {
	/** Null if it is missing or has expired. */
	public function get( string $key ): mixed;

	public function set( string $key, mixed $value, int $ttl = 0 ): void;

	public function delete( string $key ): void;

	public function has( string $key ): bool;

	/** Sets a key only if it is missing, and says whether it was. */
	public function add( string $key, mixed $value, int $ttl = 0 ): bool;

	public function flush(): void;
}

<?php

declare(strict_types=1);

namespace Queuety\Cache;

use Queuety\Contracts\Cache;

final class CacheFactory {
	public static function create(): Cache {
		return function_exists( 'apcu_enabled' ) && apcu_enabled() ? new ApcuCache() : new MemoryCache();
	}
}

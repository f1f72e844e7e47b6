<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Cache\MemoryCache;
use Queuety\Queuety;
use QueuetyTests\Support\Wait;

final class CacheTest extends JobsTestCase {
	public function test_the_default_cache_keeps_values_until_they_expire(): void {
		$cache = Queuety::cache();
		$cache->set( 'brief', 1, 1 );
		$cache->set( 'null', null );

		$this->assertSame( [ true, false, 2 ], [ $cache->add( 'a', 2 ), $cache->add( 'a', 3 ), Queuety::cache()->get( 'a' ) ] );
		$cache->delete( 'a' );
		$this->assertSame( [ null, false, true, 1 ], [ $cache->get( 'a' ), $cache->has( 'a' ), $cache->has( 'null' ), $cache->get( 'brief' ) ] );
		Wait::until( static fn () => ! $cache->has( 'brief' ), 'the value to expire', 3 );
		$cache->flush();
		$this->assertFalse( $cache->has( 'null' ) );
	}

	public function test_a_cache_can_be_replaced(): void {
		Queuety::set_cache( $mine = new MemoryCache() );
		$this->assertSame( $mine, Queuety::cache() );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Cache\ApcuCache;
use Queuety\Cache\MemoryCache;
use Queuety\Queuety;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;

final class CacheTest extends JobsTestCase {
	public static function caches(): array {
		return [ 'APCu' => [ ApcuCache::class, 1 ], 'memory' => [ MemoryCache::class, 0 ] ];
	}

	/** @dataProvider caches */
	public function test_the_default_cache_keeps_values_until_they_expire( string $class, int $has_apcu ): void {
		$seen = $this->site->using( php_flags: [ '-d', "apc.enable_cli=$has_apcu" ] )->evaluate(
			<<<'PHP'
			$cache = Queuety::cache();
			$cache->set( 'brief', 1, 1 );
			$cache->add( 'added briefly', 1, 1 );
			$cache->set( 'null', null );
			$cache->set( 'false', false );
			$cache->set( 'negative', 5, -1 );
			$seen = [
				'class'  => $cache::class,
				'added'  => [ $cache->add( 'a', [ 2.0 ] ), $cache->add( 'a', 3 ), Queuety::cache()->get( 'a' ) ],
				'stored' => [ $cache->has( 'null' ), $cache->get( 'false' ), $cache->get( 'brief' ) ],
			];
			$cache->delete( 'a' );
			$seen['deleted'] = [ $cache->has( 'a' ), $cache->get( 'a' ) ];
			Support\Wait::until( static fn () => ! $cache->has( 'brief' ) && ! $cache->has( 'added briefly' ), 'the values to expire', 5 );
			$seen['later'] = [ $cache->get( 'brief' ), $cache->add( 'brief', 2 ), $cache->has( 'null' ), $cache->get( 'negative' ) ];
			$cache->flush();
			return $seen + [ 'flushed' => $cache->has( 'null' ) ];
			PHP
		);

		$this->assertSame(
			[
				'class'   => $class,
				'added'   => [ true, false, [ 2.0 ] ],
				'stored'  => [ true, false, 1 ],
				'deleted' => [ false, null ],
				'later'   => [ null, true, true, null ],
				'flushed' => false,
			],
			$seen
		);
	}

	public function test_apcu_outlasts_a_request_and_a_flush_spares_the_entries_of_others(): void {
		$this->fpm->evaluate( 'Queuety::cache()->set( "token", "ours" ); apcu_store( "token", "theirs" );' );

		$this->assertSame( 'ours', $this->fpm->evaluate( 'return Queuety::cache()->get( "token" );' ) );
		$this->fpm->evaluate( 'Queuety::cache()->flush();' );
		$this->assertSame( [ null, 'theirs' ], $this->fpm->evaluate( 'return [ Queuety::cache()->get( "token" ), apcu_fetch( "token" ) ];' ) );
	}

	public function test_installs_on_one_fpm_have_their_own_keys_and_their_own_flush(): void {
		$install = function ( string $database, string $call ): mixed {
			// All that the cache sees of an install.
			$code = "<?php require '" . Stack::project( 'wp-plugin/autoload.php' ) . "'; class wpdb { public \$prefix = 'wp_'; } \$wpdb = new wpdb();
				define( 'DB_NAME', '$database' ); echo json_encode( Queuety\\Queuety::cache()->$call );";
			$page = $this->fpm->get( '/', [ 'SCRIPT_FILENAME' => Scratch::file( $code, '.php' ) ] );
			return json_decode( strstr( $page, "\r\n\r\n" ), flags: JSON_THROW_ON_ERROR );
		};
		$install( 'one', 'set( "token", 1 )' );
		$this->assertNull( $install( 'two', 'get( "token" )' ) );
		$install( 'two', 'flush()' );
		$this->assertSame( 1, $install( 'one', 'get( "token" )' ) );
	}

	public function test_without_wordpress_each_connection_is_a_site(): void {
		Queuety::cache()->set( 'token', 'ours' );
		Queuety::init( $this->connection( dbname: 'other' ) );
		$this->assertNull( Queuety::cache()->get( 'token' ) );
		Queuety::init( $this->connection() );
		$this->assertSame( 'ours', Queuety::cache()->get( 'token' ) );
	}

	public function test_a_cache_can_be_replaced(): void {
		Queuety::set_cache( $mine = new MemoryCache() );
		$this->assertSame( $mine, Queuety::cache() );
	}
}

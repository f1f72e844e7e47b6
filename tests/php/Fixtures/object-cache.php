<?php
/**
 * An object cache drop-in with two tiers: the group `shared` is kept in files, and the rest in the process.
 */

declare(strict_types=1);

use QueuetyTests\Support\Scratch;

require_once __DIR__ . '/../autoload.php';

function wp_cache_init(): void {
	$GLOBALS['runtime_cache'] = [];
}

function wp_cache_get( $key, $group = '', $force = false, &$found = null ): mixed {
	$file  = Scratch::path( "$key.cache" );
	$value = 'shared' === $group && file_exists( $file ) ? file_get_contents( $file ) : $GLOBALS['runtime_cache'][ $group ][ $key ] ?? null;
	$found = null !== $value;
	return $found ? unserialize( $value ) : false;
}

function wp_cache_set( $key, $value, $group = '' ): bool {
	$GLOBALS['runtime_cache'][ $group ][ $key ] = serialize( $value );
	return 'shared' !== $group || file_put_contents( Scratch::path( "$key.cache" ), serialize( $value ) );
}

function wp_cache_add( $key, $value, $group = '' ): bool {
	return ! isset( $GLOBALS['runtime_cache'][ $group ][ $key ] ) && wp_cache_set( $key, $value, $group );
}

function wp_cache_delete( $key, $group = '' ): bool {
	unset( $GLOBALS['runtime_cache'][ $group ][ $key ] );
	return true;
}

function wp_cache_flush_runtime(): bool {
	wp_cache_init();
	return true;
}

function wp_cache_flush(): bool {
	array_map( unlink( ... ), glob( Scratch::path( '*.cache' ) ) );
	return wp_cache_flush_runtime();
}

function wp_cache_supports( $feature ): bool {
	return 'flush_runtime' === $feature;
}

function wp_cache_close(): bool {
	return true;
}

function wp_cache_add_global_groups( $groups ): void {}

function wp_cache_add_non_persistent_groups( $groups ): void {}

<?php

declare(strict_types=1);

namespace Queuety\Admin;

/** The page's address, and what was posted to it. */
final class Request {
	private const ARGUMENTS = [ 'tab', 'id', 'status', 'queue', 'workflow', 'batch', 's', 'before', 'range', 'artifact' ];

	/** Null for what is empty, or is not text. */
	public static function text( string $name ): ?string {
		return self::clean( $_GET[ $name ] ?? null );
	}

	public static function number( string $name ): ?int {
		return self::positive( self::text( $name ) );
	}

	public static function posted( string $name ): ?string {
		return self::clean( $_POST[ $name ] ?? null );
	}

	/** @return list<string> */
	public static function posted_list( string $name ): array {
		return array_values( array_filter( array_map( self::clean( ... ), (array) ( $_POST[ $name ] ?? [] ) ), is_string( ... ) ) );
	}

	public static function positive( ?string $text ): ?int {
		return filter_var( $text, FILTER_VALIDATE_INT, [ 'options' => [ 'min_range' => 1 ] ] ) ?: null;
	}

	/** @param array<string, string|int|null> $arguments */
	public static function url( array $arguments = [] ): string {
		return admin_url( 'tools.php?' ) . http_build_query( [ 'page' => Page::SLUG ] + $arguments, '', '&' );
	}

	/**
	 * The present address with some arguments changed, or removed by null.
	 *
	 * @param array<string, string|int|null> $changes
	 */
	public static function url_with( array $changes = [] ): string {
		return self::url( [ ...array_combine( self::ARGUMENTS, array_map( self::text( ... ), self::ARGUMENTS ) ), ...$changes ] );
	}

	private static function clean( mixed $value ): ?string {
		return is_string( $value ) && '' !== $value ? wp_check_invalid_utf8( stripslashes( $value ), true ) : null;
	}
}

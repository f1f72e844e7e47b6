<?php

declare(strict_types=1);

namespace Queuety\Cli;

/** Prints users' text so that a terminal or a spreadsheet takes it for text. */
final class Output {
	private const FORMATS = [ 'table', 'json', 'csv', 'yaml', 'count', 'ids' ];

	/**
	 * @param list<array<string, mixed>> $rows
	 * @param list<string>               $columns
	 */
	public static function rows( string $format, array $rows, array $columns ): void {
		if ( ! in_array( $format, self::FORMATS, true ) ) {
			throw new \InvalidArgumentException( '--format must be one of ' . implode( ', ', self::FORMATS ) . ", but is '$format'." );
		}
		if ( 'ids' === $format ) {
			\WP_CLI::line( implode( ' ', array_map( strval( ... ), array_column( $rows, $columns[0] ) ) ) );
			return;
		}
		if ( 'table' === $format || 'csv' === $format ) {
			$cell = static fn ( mixed $value ): mixed => self::cell( $value, $format );
			$rows = array_map( static fn ( array $row ): array => array_map( $cell, $row ), $rows );
		}
		\WP_CLI\Utils\format_items( $format, $rows, $columns );
	}

	private static function cell( mixed $value, string $format ): mixed {
		if ( is_array( $value ) ) {
			$value = self::json( $value, 0 );
		}
		if ( ! is_string( $value ) ) {
			return $value;
		}
		$formula = 'csv' === $format && '-' !== $value && 1 === preg_match( '/^[=+\-@\t\r]/', $value );
		return ( $formula ? "'" : '' ) . self::plain( $value );
	}

	/** Without the control characters that would drive a terminal. */
	public static function plain( string $text ): string {
		return (string) preg_replace( '/[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]/', "\u{fffd}", $text );
	}

	public static function time( ?\DateTimeInterface $time ): ?string {
		return $time?->format( 'Y-m-d H:i:s' );
	}

	public static function json( mixed $value, int $flags = JSON_PRETTY_PRINT ): string {
		return json_encode( $value, $flags | JSON_UNESCAPED_SLASHES | JSON_PRESERVE_ZERO_FRACTION | JSON_THROW_ON_ERROR, 4096 );
	}

	/**
	 * Prints `Label: value` for each value that is not null.
	 *
	 * @param array<string, int|string|null> $fields
	 */
	public static function fields( array $fields, int $width ): void {
		foreach ( $fields as $label => $value ) {
			if ( null !== $value ) {
				\WP_CLI::line( str_pad( "$label:", $width - 1 ) . ' ' . self::plain( (string) $value ) );
			}
		}
	}

	/**
	 * One record, for a format other than the table.
	 *
	 * @param array<string, mixed> $record
	 */
	public static function record( string $format, array $record ): void {
		match ( $format ) {
			'json'  => \WP_CLI::line( self::json( $record, 0 ) ),
			'yaml'  => \WP_CLI::print_value( $record, [ 'format' => 'yaml' ] ),
			default => self::rows( $format, [ $record ], array_keys( $record ) ),
		};
	}
}

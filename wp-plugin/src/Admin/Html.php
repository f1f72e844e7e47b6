<?php

declare(strict_types=1);

namespace Queuety\Admin;

/** Markup. Every string that goes in is escaped, so users' text can only come out as text. */
final class Html implements \Stringable {
	private function __construct( private readonly string $markup ) {}

	/** @param string|array<string, string|int|float|bool|null> $attributes A string is the class. Null and false leave one out. */
	public static function tag( string $name, string|array $attributes = [], self|string|int|null ...$children ): self {
		$start = $name;
		foreach ( is_string( $attributes ) ? [ 'class' => $attributes ] : $attributes as $attribute => $value ) {
			if ( null !== $value && false !== $value ) {
				$start .= true === $value ? " $attribute" : " $attribute=\"" . self::escape( (string) $value ) . '"';
			}
		}
		return new self( 'input' === $name ? "<$start>" : "<$start>" . self::join( ...$children )->markup . "</$name>" );
	}

	public static function join( self|string|int|null ...$parts ): self {
		$markup = static fn ( self|string|int|null $part ): string => $part instanceof self ? $part->markup : self::escape( (string) $part );
		return new self( implode( array_map( $markup, $parts ) ) );
	}

	/** What one of WordPress's functions prints. */
	public static function printed_by( \Closure $print ): self {
		ob_start();
		try {
			$print();
			return new self( (string) ob_get_contents() );
		} finally {
			ob_end_clean();
		}
	}

	public function __toString(): string {
		return $this->markup;
	}

	/** esc_html() would show a stored `&amp;` as `&`, and drop a whole text for one bad byte. */
	private static function escape( string $text ): string {
		return htmlspecialchars( $text, ENT_QUOTES | ENT_SUBSTITUTE | ENT_DISALLOWED, 'UTF-8' );
	}
}

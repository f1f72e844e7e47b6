<?php

declare(strict_types=1);

namespace Queuety\Admin;

use Queuety\WordPress\Format;

/** The pieces that screens are made of. */
final class Widgets {
	/** How much of a state, a payload or an artifact is shown. */
	private const MOST_LETTERS = 100_000;

	public static function card( string $title, ?Html $aside, Html|null ...$content ): Html {
		return Html::tag( 'section', 'queuety-card', Html::tag( 'header', [], Html::tag( 'h2', [], $title ), $aside ), ...$content );
	}

	public static function notice( string $kind, string $text ): Html {
		return Html::tag( 'div', [ 'class' => "notice notice-$kind", 'role' => 'status' ], Html::tag( 'p', [], $text ) );
	}

	public static function note( string $text ): Html {
		return Html::tag( 'p', 'queuety-note', $text );
	}

	/** A second line in a cell. */
	public static function detail( Html|string|null $text, string $class = '' ): ?Html {
		return null === $text ? null : Html::tag( 'span', "queuety-detail $class", $text );
	}

	public static function error( ?string $message ): ?Html {
		return self::detail( null === $message ? null : Format::excerpt( $message, 160 ), 'is-bad' );
	}

	public static function badge( string $status, ?string $label = null ): Html {
		return Html::tag( 'span', "queuety-badge is-$status", $label ?? Format::statuses()[ $status ] ?? $status );
	}

	/** @param array<string, string|int|null> $arguments */
	public static function link( array $arguments, Html|string|null ...$content ): Html {
		return Html::tag( 'a', [ 'href' => Request::url( $arguments ) ], ...$content );
	}

	public static function link_to( string $tab, ?int $id ): ?Html {
		return null === $id ? null : self::link( [ 'tab' => $tab, 'id' => $id ], "#$id" );
	}

	public static function name( string $name, int $id ): Html {
		return Html::join( Html::tag( 'strong', [], $name ), ' ', Html::tag( 'span', 'queuety-id', "#$id" ) );
	}

	/** A row's name and id, as the link to its own screen. */
	public static function title( string $tab, int $id, string $name ): Html {
		return self::link( [ 'tab' => $tab, 'id' => $id ], self::name( $name, $id ) );
	}

	/** One of several links, of which one is in force. */
	public static function choice( string $url, bool $chosen, Html|string $label, ?string $class = null ): Html {
		return Html::tag( 'a', [ 'href' => $url, 'class' => $class ?? ( $chosen ? 'current' : null ), 'aria-current' => $chosen ? 'page' : null ], $label );
	}

	/** @param array<array-key, string> $options */
	public static function select( string $name, string $label, array $options, ?string $chosen ): Html {
		$tags = [];
		foreach ( $options as $value => $text ) {
			$tags[] = Html::tag( 'option', [ 'value' => $value, 'selected' => (string) $value === $chosen ], $text );
		}
		return Html::tag( 'select', [ 'name' => $name, 'aria-label' => $label ], ...$tags );
	}

	/** A time, with how far it is from now. */
	public static function moment( ?int $time, int $now ): Html {
		if ( null === $time ) {
			return Html::join( '—' );
		}
		$exact = Html::tag( 'time', [ 'datetime' => Format::time( $time, 'c' ) ], Format::time( $time ) );
		return Html::join( Format::distance( $time, $now ), self::detail( $exact ) );
	}

	/** It repeats the text beside it, so screen readers skip it. */
	public static function meter( float $share, string $status ): Html {
		$filled = Html::tag( 'span', [ 'style' => sprintf( 'width:%.1F%%', 100 * max( 0, min( 1, $share ) ) ) ] );
		return Html::tag( 'span', [ 'class' => "queuety-meter is-$status", 'aria-hidden' => 'true' ], $filled );
	}

	/**
	 * @param list<string>                     $headings
	 * @param list<list<Html|string|int|null>> $rows
	 */
	public static function table( array $headings, array $rows, string $if_empty ): Html {
		if ( [] === $rows ) {
			return self::note( $if_empty );
		}
		$heading = static fn ( string $text ): Html => Html::tag( 'th', [ 'scope' => 'col' ], $text );
		$cell    = static fn ( Html|string|int|null $content ): Html => Html::tag( 'td', [], $content );
		$row     = static fn ( array $cells ): Html => Html::tag( 'tr', [], ...array_map( $cell, $cells ) );
		$head    = Html::tag( 'thead', [], Html::tag( 'tr', [], ...array_map( $heading, $headings ) ) );
		return Html::tag( 'div', 'queuety-scroll', Html::tag( 'table', 'queuety-table', $head, Html::tag( 'tbody', [], ...array_map( $row, $rows ) ) ) );
	}

	/** @param array<string, Html|string|int|null> $facts By label. Null leaves one out. */
	public static function facts( array $facts ): Html {
		$items = [];
		foreach ( $facts as $label => $value ) {
			$items[] = null === $value ? null : Html::tag( 'div', [], Html::tag( 'dt', [], $label ), Html::tag( 'dd', [], $value ) );
		}
		return Html::tag( 'dl', 'queuety-facts', ...$items );
	}

	/** The top of one workflow's, job's or machine's screen. */
	public static function heading( string $name, int $id, string $status, ?Html $buttons, Html $facts, ?string $error ): Html {
		$title = Html::tag( 'h2', [], self::name( $name, $id ), ' ', self::badge( $status ) );
		$alert = null === $error ? null : Html::tag( 'p', 'queuety-error', $error );
		return Html::tag( 'section', 'queuety-card queuety-heading', Html::tag( 'header', [], $title, $buttons ), $facts, $alert );
	}

	/** It can be focused, so that the keyboard can scroll it. */
	public static function code( string $text ): Html {
		return Html::tag( 'pre', [ 'class' => 'queuety-code', 'tabindex' => 0 ], Format::excerpt( $text, self::MOST_LETTERS ) );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Queuety;
use Queuety\WorkflowState;

/** A command's arguments. Each reader refuses a value that is not what it reads. */
final class Input {
	/**
	 * @param array<array-key, mixed> $positional
	 * @param array<array-key, mixed> $options
	 */
	public function __construct( private readonly array $positional, private readonly array $options ) {}

	public function argument( int $index ): ?string {
		return isset( $this->positional[ $index ] ) ? (string) $this->positional[ $index ] : null;
	}

	public function required( int $index ): string {
		return (string) $this->argument( $index );
	}

	public function id(): int {
		return self::parse_id( 'The id', $this->required( 0 ) );
	}

	public function id_option( string $name ): ?int {
		$text = $this->text( $name );
		return null === $text ? null : self::parse_id( "--$name", $text );
	}

	/** A step's index, which follows a workflow's id. */
	public function step(): int {
		return self::whole( 'The step', $this->required( 1 ), 0 );
	}

	public function workflow(): WorkflowState {
		return Queuety::workflow_status( $this->id() )
			?? throw new \RuntimeException( "No workflow has the id {$this->id()}. See `wp queuety workflow list`." );
	}

	public function flag( string $name ): bool {
		return filter_var( $this->options[ $name ] ?? false, FILTER_VALIDATE_BOOL );
	}

	public function text( string $name ): ?string {
		if ( is_bool( $this->options[ $name ] ?? null ) ) {
			throw new \InvalidArgumentException( "--$name needs a value." );
		}
		return isset( $this->options[ $name ] ) ? (string) $this->options[ $name ] : null;
	}

	public function number( string $name, int $least = 0 ): ?int {
		$text = $this->text( $name );
		return null === $text ? null : self::whole( "--$name", $text, $least );
	}

	/**
	 * @template T of \BackedEnum
	 * @param class-string<T> $enum
	 * @return T|null
	 */
	public function choice( string $name, string $enum ): ?\BackedEnum {
		$text = $this->text( $name );
		/** @var list<T> $cases */
		$cases = array_values( ( new \ReflectionEnum( $enum ) )->getConstants() );
		foreach ( $cases as $case ) {
			if ( null !== $text && in_array( strtolower( trim( $text ) ), [ (string) $case->value, strtolower( $case->name ) ], true ) ) {
				return $case;
			}
		}
		$values = implode( ', ', array_map( static fn ( \BackedEnum $case ): string => (string) $case->value, $cases ) );
		return null === $text ? null : throw new \InvalidArgumentException( "--$name must be one of $values, but is '$text'." );
	}

	/** In UTC, as the log's times are, unless it names a zone. */
	public function time( string $name ): ?\DateTimeImmutable {
		$text = $this->text( $name );
		if ( null === $text ) {
			return null;
		}
		return date_create_immutable( $text, new \DateTimeZone( 'UTC' ) ) ?: throw new \InvalidArgumentException( "--$name is not a date and time: '$text'." );
	}

	/** @return array<array-key, mixed> */
	public function json( string $name ): array {
		try {
			/** @var mixed $value */
			$value = json_decode( $this->text( $name ) ?? '{}', true, 513, JSON_THROW_ON_ERROR | JSON_BIGINT_AS_STRING );
		} catch ( \JsonException $error ) {
			throw new \InvalidArgumentException( "--$name is not valid JSON: {$error->getMessage()}." );
		}
		return is_array( $value ) ? $value : throw new \InvalidArgumentException( "--$name is a single value. Give it keys, as in {\"size\":2}." );
	}

	public function format(): string {
		return strtolower( trim( $this->text( 'format' ) ?? 'table' ) );
	}

	/** Ids are printed as `#42`, and get pasted so. */
	private static function parse_id( string $what, string $text ): int {
		return self::whole( $what, ltrim( $text, '# ' ), 1 );
	}

	private static function whole( string $what, string $text, int $least ): int {
		$number = filter_var( preg_replace( '/^0+(?=\d)/', '', trim( $text ) ), FILTER_VALIDATE_INT, [ 'options' => [ 'min_range' => $least ] ] );
		$bound  = PHP_INT_MIN === $least ? '' : " of at least $least";
		return is_int( $number ) ? $number : throw new \InvalidArgumentException( "$what must be a whole number$bound, but is '$text'." );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Input;

use ArrayObject;
use DateTimeImmutable;
use DomainException;
use JsonSerializable;
use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Support\TestCase;

final class NestingTest extends TestCase {
	public static function links(): array {
		$serializable = 'new class( $next ) implements \JsonSerializable {
			public function __construct( %s $next ) {} public function jsonSerialize(): mixed { return %s; } }';
		return [
			'plain objects'                  => [ '(object) [ "next" => $next ]' ],
			'array objects'                  => [ 'new \ArrayObject( [ $next ] )' ],
			'serialized as an array'         => [ sprintf( $serializable, 'private', '[ $this->next ]' ) ],
			'serialized as the next object'  => [ sprintf( $serializable, 'private', '$this->next' ) ],
			'serialized as the object itself' => [ sprintf( $serializable, 'public', '$this' ) ],
		];
	}

	/** @dataProvider links */
	public function test_a_long_chain_of_objects_is_refused( string $link ): void {
		// The chain is freed from its head, link by link, since PHP itself would overflow the stack on freeing it whole.
		$code = "for ( \$all = [], \$next = null; count( \$all ) < 100_000; ) { \$all[] = \$next = $link; }" . '
			try { Queuety::dispatch( "h", [ $next ] ); } catch ( \InvalidArgumentException $error ) { echo $error->getMessage(); }
			for ( $next = $error = null; $all; ) { array_pop( $all ); }';

		$this->assertStringContainsString( 'nested more than 512 deep', $this->standalone( $code )->finish() );
	}

	public function test_objects_are_stored_as_php_encodes_them(): void {
		$itself  = new class() implements JsonSerializable {
			public int $unset;
			public float $shown  = 1.0;
			private array $cycle = [];

			public function jsonSerialize(): mixed {
				$this->cycle = [ $this ];
				return $this;
			}
		};
		$payload = [
			7       => $itself,
			'empty' => self::serialized_as( (object) [] ),
			'list'  => [ 1, self::serialized_as( self::serialized_as( 'a' ) ), null ],
			'keys'  => (object) [ self::serialized_as( [ 2 ] ), '' => 1 ],
			'own'   => [ new DateTimeImmutable( '2027-01-01 UTC' ), new ArrayObject( [ self::serialized_as( null ) ] ), Priority::High, static fn () => 1 ],
		];

		Queuety::dispatch( 'h', $payload );

		$this->assertSame( json_encode( $payload, JSON_PRESERVE_ZERO_FRACTION ), $this->db->value( 'SELECT payload FROM {jobs}' ) );
	}

	public function test_json_serialize_runs_once_and_may_throw(): void {
		$once = new class() implements JsonSerializable {
			private int $calls = 0;

			public function jsonSerialize(): mixed {
				return ++$this->calls > 1 ? throw new DomainException( 'twice' ) : 'once';
			}
		};

		$this->assertSame( [ 'once' ], Queuety::find_job( Queuety::dispatch( 'h', [ $once ] )->id() )->payload );
		$this->assert_throws( DomainException::class, 'twice', static fn () => Queuety::dispatch( 'h', [ $once ] ) );
	}

	private static function serialized_as( mixed $value ): JsonSerializable {
		return new class( $value ) implements JsonSerializable {
			public function __construct( private mixed $value ) {}

			public function jsonSerialize(): mixed {
				return $this->value;
			}
		};
	}
}

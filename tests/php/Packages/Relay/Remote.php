<?php

declare(strict_types=1);

namespace QueuetyTests\Packages\Relay;

use QueuetyTests\Support\Stack;
use RuntimeException;

/** An object that lives in the process that runs serve.php. */
final class Remote {
	/** @var resource|null */
	private static $process;
	private static array $pipes = [];

	private function __construct( private readonly int $id ) {}

	public function __call( string $method, array $arguments ): mixed {
		return self::call( $this->id, $method, $arguments );
	}

	public function __destruct() {
		self::call( $this->id, null, [] );
	}

	/** Without an object it calls a function, and without a name it frees the object. */
	public static function call( ?int $id, ?string $name, array $arguments ): mixed {
		self::$process ??= proc_open(
			[ getenv( 'QUEUETY_SYSTEM_PHP' ), __DIR__ . '/serve.php' ],
			[ [ 'pipe', 'r' ], [ 'pipe', 'w' ] ],
			self::$pipes,
			null,
			Stack::without_extension()
		);
		fwrite( self::$pipes[0], base64_encode( serialize( [ $id, $name, $arguments ] ) ) . "\n" );
		[ $kind, $value ] = unserialize( base64_decode( fgets( self::$pipes[1] ) ) );
		return match ( $kind ) {
			'value'  => $value,
			'object' => new self( $value ),
			'error'  => throw new RuntimeException( $value ),
		};
	}
}

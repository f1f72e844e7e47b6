<?php

declare(strict_types=1);

namespace Queuety;

/** Lets a job class dispatch itself. The arguments are its constructor's. */
trait Dispatchable {
	public static function dispatch( mixed ...$args ): PendingJob {
		return Queuety::dispatch( self::queuety_job( $args ) );
	}

	public static function dispatch_if( bool $condition, mixed ...$args ): ?PendingJob {
		return $condition ? static::dispatch( ...$args ) : null;
	}

	public static function dispatch_unless( bool $condition, mixed ...$args ): ?PendingJob {
		return $condition ? null : static::dispatch( ...$args );
	}

	/**
	 * Begins a chain with a job of this class, made from `$args`, and goes on with `$jobs`.
	 *
	 * @param array<Contracts\Job|array<string, mixed>> $jobs
	 */
	public static function with_chain( array $jobs, mixed ...$args ): ChainBuilder {
		return Queuety::chain( [ self::queuety_job( $args ), ...array_values( $jobs ) ] );
	}

	/**
	 * Reflection coerces scalars whatever this file declares, and WordPress hands ids around as strings.
	 *
	 * @param array<array-key, mixed> $args
	 */
	private static function queuety_job( array $args ): Contracts\Job {
		/** @var Contracts\Job */
		return ( new \ReflectionClass( static::class ) )->newInstanceArgs( $args );
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Testing;

use Queuety\Contracts\Job;

/** Records what is dispatched, signalled and cancelled after `Queuety::fake()`. */
final class QueueFake {
	/** @var list<array{handler: string, payload: array<array-key, mixed>, queue: string, instance: Job|null}> */
	private array $jobs = [];

	/** @var list<array{jobs: list<array<array-key, mixed>>, options: array<string, mixed>}> */
	private array $batches = [];

	/** @var list<array{name: string, payload: array<array-key, mixed>, definition: array<string, mixed>}> */
	private array $workflows = [];

	/** @var list<array{workflow_id: int, name: string, data: array<array-key, mixed>}> */
	private array $signals = [];

	/** @var list<int> */
	private array $cancels = [];

	/**
	 * @internal
	 * @param array<array-key, mixed> $payload
	 */
	public function push( string $handler, array $payload, string $queue, ?Job $instance ): int {
		$this->jobs[] = [ 'handler' => $handler, 'payload' => $payload, 'queue' => $queue, 'instance' => $instance ];
		return count( $this->jobs );
	}

	/**
	 * @internal
	 * @param list<array<array-key, mixed>> $jobs
	 * @param array<string, mixed>          $options
	 */
	public function push_batch( array $jobs, array $options ): int {
		$this->batches[] = [ 'jobs' => $jobs, 'options' => $options ];
		return count( $this->batches );
	}

	/**
	 * @internal
	 * @param array<array-key, mixed> $payload
	 * @param array<string, mixed>    $definition
	 */
	public function push_workflow( string $name, array $payload, array $definition ): int {
		$this->workflows[] = [ 'name' => $name, 'payload' => $payload, 'definition' => $definition ];
		return count( $this->workflows );
	}

	/**
	 * @internal
	 * @param array<array-key, mixed> $data
	 */
	public function push_signal( int $workflow_id, string $name, array $data ): void {
		$this->signals[] = [ 'workflow_id' => $workflow_id, 'name' => $name, 'data' => $data ];
	}

	/** @internal */
	public function push_cancel( int $workflow_id ): void {
		$this->cancels[] = $workflow_id;
	}

	/** @return list<array{workflow_id: int, name: string, data: array<array-key, mixed>}> */
	public function signals(): array {
		return $this->signals;
	}

	/** @return list<int> */
	public function cancels(): array {
		return $this->cancels;
	}

	/** @return list<array{handler: string, payload: array<array-key, mixed>, queue: string, instance: Job|null}> */
	public function pushed( string $class ): array {
		return array_values( array_filter( $this->jobs, static fn ( array $job ): bool => ltrim( $class, '\\' ) === $job['handler'] ) );
	}

	/** @return list<array{jobs: list<array<array-key, mixed>>, options: array<string, mixed>}> */
	public function batches(): array {
		return $this->batches;
	}

	/** @return list<array{name: string, payload: array<array-key, mixed>, definition: array<string, mixed>}> */
	public function workflows( ?string $name = null ): array {
		return array_values( array_filter( $this->workflows, static fn ( array $flow ): bool => ( $name ?? $flow['name'] ) === $flow['name'] ) );
	}

	public function assert_pushed( string $class, ?\Closure $callback = null ): void {
		self::check_any( $this->pushed( $class ), $callback, "job $class" );
	}

	public function assert_pushed_times( string $class, int $count ): void {
		$actual = count( $this->pushed( $class ) );
		self::check( $actual === $count, "Expected $class to be pushed $count times, but it was pushed $actual times." );
	}

	public function assert_not_pushed( string $class ): void {
		$this->assert_pushed_times( $class, 0 );
	}

	public function assert_nothing_pushed(): void {
		$pushed = [ ...array_column( $this->jobs, 'handler' ), ...array_column( $this->workflows, 'name' ) ];
		self::check( [] === $pushed, 'Expected nothing to be pushed, but got: ' . implode( ', ', $pushed ) . '.' );
	}

	public function assert_batched( ?\Closure $callback = null ): void {
		self::check_any( $this->batches, $callback, 'batch' );
	}

	public function assert_workflow_dispatched( string $name, ?\Closure $callback = null ): void {
		self::check_any( $this->workflows( $name ), $callback, "workflow $name" );
	}

	public function assert_signalled( int $workflow_id, string $name, ?\Closure $callback = null ): void {
		$is_it = static fn ( array $signal ): bool => [ $workflow_id, $name ] === [ $signal['workflow_id'], $signal['name'] ];
		self::check_any( array_values( array_filter( $this->signals, $is_it ) ), $callback, "signal $name for workflow $workflow_id" );
	}

	public function assert_cancelled( int $workflow_id ): void {
		self::check( in_array( $workflow_id, $this->cancels, true ), "Expected workflow $workflow_id to be cancelled, but it was not." );
	}

	public function reset(): void {
		$this->signals   = [];
		$this->cancels   = [];
		$this->jobs      = [];
		$this->batches   = [];
		$this->workflows = [];
	}

	/** @param list<array<string, mixed>> $records */
	private static function check_any( array $records, ?\Closure $callback, string $what ): void {
		$problem = [] === $records ? 'none was' : 'none that the callback accepts was';
		/** @var (\Closure(array<string, mixed>): bool)|null $accepts */
		$accepts = $callback;
		self::check( [] !== array_filter( $records, $accepts ), "Expected a $what to be dispatched, but $problem." );
	}

	/** Through PHPUnit where it is loaded, so that the test is seen to assert something. */
	private static function check( bool $holds, string $message ): void {
		$assert = 'PHPUnit\Framework\Assert';
		if ( class_exists( $assert ) ) {
			( new \ReflectionMethod( $assert, 'assertTrue' ) )->invoke( null, $holds, $message );
		} elseif ( ! $holds ) {
			throw new \AssertionError( $message );
		}
	}
}

<?php

declare(strict_types=1);

namespace Queuety;

/** Describes a state machine. */
final class StateMachineBuilder {
	private function __construct() {}

	/** By default the first state is the initial one. */
	public function initial( string $state_name ): self {}

	/** Opens a state for `action()` and `on()`. A machine that enters a terminal one gets that status. */
	public function state( string $state_name, ?Enums\StateMachineStatus $terminal_status = null ): self {}

	/** @param string|array{class: string, payload?: array<array-key, mixed>} $action_class */
	public function action( array|string $action_class ): self {}

	/**
	 * Of several transitions for one event, the first that its guard allows is taken.
	 *
	 * @param string|array{class: string, payload?: array<array-key, mixed>}|null $guard_class
	 */
	public function on( string $event, string $target, array|string|null $guard_class = null, ?string $name = null ): self {}

	public function on_queue( string $queue ): self {}

	public function with_priority( Enums\Priority $priority ): self {}

	public function max_attempts( int $max_attempts ): self {}

	public function version( string $version ): self {}

	/** A second dispatch with this key returns the first machine. */
	public function idempotency_key( string $key ): self {}

	/** @param array<array-key, mixed> $initial_state */
	public function dispatch( array $initial_state = [] ): int {}

	/** @return array<string, mixed> */
	public function build_runtime_definition(): array {}
}

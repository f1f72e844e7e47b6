<?php

declare(strict_types=1);

namespace Queuety;

/** A state machine as it was when it was read. */
final class StateMachineState {
	public readonly int $machine_id;

	public readonly string $name;

	public readonly Enums\StateMachineStatus $status;

	public readonly string $current_state;

	/** @var array<array-key, mixed> */
	public readonly array $state;

	/** @var list<string> */
	public readonly array $available_events;

	public readonly ?string $definition_version;

	public readonly ?string $definition_hash;

	public readonly ?string $idempotency_key;

	public readonly ?string $error_message;

	public readonly ?string $current_action;

	public readonly ?string $terminal_status;

	private function __construct() {}
}

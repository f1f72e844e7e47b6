<?php

declare(strict_types=1);

namespace Queuety;

/** A workflow as it stood when it was read. */
final class WorkflowState {
	public readonly int $workflow_id;

	public readonly string $name;

	public readonly Enums\WorkflowStatus $status;

	/** Counted from 0. After the last step it equals `$total_steps`. */
	public readonly int $current_step;

	public readonly int $total_steps;

	/** @var array<array-key, mixed> Without the keys that start with `_`. */
	public readonly array $state;

	public readonly ?int $parent_workflow_id;

	public readonly ?int $parent_step_index;

	/** `signal` or `workflow`, while it waits. */
	public readonly ?string $wait_type;

	/** @var list<string>|null Signal names or workflow ids. */
	public readonly ?array $waiting_for;

	public readonly ?string $definition_version;

	public readonly ?string $definition_hash;

	public readonly ?string $idempotency_key;

	/** @var array<string, int>|null Its limits, and what it has used. */
	public readonly ?array $budget;

	public readonly ?string $current_step_name;

	public readonly ?string $wait_mode;

	/** @var array<string, mixed>|null */
	public readonly ?array $wait_details;

	public readonly ?int $artifact_count;

	/** @var list<string>|null */
	public readonly ?array $artifact_keys;

	/** Why it failed: `Deadline exceeded`, for one. */
	public readonly ?string $error_message;

	public readonly ?\DateTimeImmutable $deadline_at;
	/** @var list<string> The classes of the compensations and the cancel handler that have yet to succeed. */
	public readonly array $owed_compensations;
	/** @var list<string> Those of them that have used up their attempts. */
	public readonly array $failed_compensations;
}

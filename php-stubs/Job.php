<?php

declare(strict_types=1);

namespace Queuety;

/** A job as it stood when it was read. */
final class Job {
	public readonly int $id;

	public readonly string $queue;

	public readonly string $handler;

	/** @var array<array-key, mixed> */
	public readonly array $payload;

	public readonly Enums\Priority $priority;

	public readonly Enums\JobStatus $status;

	public readonly int $attempts;

	public readonly int $max_attempts;

	public readonly \DateTimeImmutable $available_at;

	public readonly ?\DateTimeImmutable $reserved_at;

	public readonly ?\DateTimeImmutable $completed_at;

	public readonly ?\DateTimeImmutable $failed_at;

	public readonly ?string $error_message;

	public readonly ?int $workflow_id;

	public readonly ?int $step_index;

	public readonly \DateTimeImmutable $created_at;

	/** Set if it was dispatched with `unique()`. */
	public readonly ?string $payload_hash;

	public readonly ?int $depends_on;

	public readonly ?int $batch_id;

	/** @var array<array-key, mixed>|null */
	public readonly ?array $heartbeat_data;

	public readonly ?string $concurrency_group;

	public readonly ?int $concurrency_limit;

	public readonly int $cost_units;
}

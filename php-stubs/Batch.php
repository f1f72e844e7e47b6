<?php

declare(strict_types=1);

namespace Queuety;

/** A batch as it stood when it was read. */
final class Batch {
	public readonly int $id;

	public readonly ?string $name;

	public readonly int $total_jobs;

	public readonly int $pending_jobs;

	public readonly int $failed_jobs;

	/** @var list<int> */
	public readonly array $failed_job_ids;

	/** @var array<string, string|bool> */
	public readonly array $options;

	public readonly ?\DateTimeImmutable $cancelled_at;

	public readonly \DateTimeImmutable $created_at;

	public readonly ?\DateTimeImmutable $finished_at;

	/** The share of its jobs that have ended, from 0 to 100. */
	public function progress(): int {}

	/** Also true once it is cancelled. */
	public function finished(): bool {}

	public function cancelled(): bool {}

	public function has_failures(): bool {}
}

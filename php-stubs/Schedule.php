<?php

declare(strict_types=1);

namespace Queuety;

/** A schedule as it stood when it was read. */
final class Schedule {
	public readonly int $id;

	public readonly string $handler;

	/** What `named()` was given, if it was called. */
	public readonly ?string $name;

	/** @var array<array-key, mixed> */
	public readonly array $payload;

	public readonly string $queue;

	public readonly string $expression;

	public readonly Enums\ExpressionType $expression_type;

	public readonly ?\DateTimeImmutable $last_run;

	public readonly \DateTimeImmutable $next_run;

	public readonly bool $enabled;

	public readonly \DateTimeImmutable $created_at;

	public readonly Enums\OverlapPolicy $overlap_policy;

	public readonly ?string $timezone;
}

<?php

declare(strict_types=1);

namespace Queuety;

/** A registered definition. */
final class WorkflowTemplate {
	public readonly string $name;

	/** @var list<array<string, mixed>> */
	public readonly array $steps;

	public readonly string $queue;

	public readonly Enums\Priority $priority;

	public readonly int $max_attempts;

	/** @var array<string, mixed> */
	public readonly array $definition;

	/**
	 * Returns the new workflow's id.
	 *
	 * @param array<array-key, mixed> $payload
	 * @param array{idempotency_key?: string|null} $options
	 */
	public function dispatch( array $payload = [], array $options = [] ): int {}
}

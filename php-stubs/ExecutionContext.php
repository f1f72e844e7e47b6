<?php

declare(strict_types=1);

namespace Queuety;

/** What the running job is part of. Outside a job there is no payload, and each id is null. */
final class ExecutionContext {
	private function __construct() {}

	/** @return array<array-key, mixed> A job's payload, or the `payload` that a serialized definition gives the running step. */
	public static function payload(): array {}

	public static function job_id(): ?int {}

	public static function workflow_id(): ?int {}

	public static function step_index(): ?int {}
}

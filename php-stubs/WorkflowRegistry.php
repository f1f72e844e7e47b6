<?php

declare(strict_types=1);

namespace Queuety;

/** The templates that this request has registered. */
final class WorkflowRegistry {
	private function __construct() {}

	/** Null if none has that name. */
	public function get( string $name ): ?WorkflowTemplate {}

	public function has( string $name ): bool {}

	/** @return array<string, WorkflowTemplate> */
	public function all(): array {}
}

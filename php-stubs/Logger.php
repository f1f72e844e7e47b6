<?php

declare(strict_types=1);

namespace Queuety;

/** Reads the log. */
final class Logger {
	private function __construct() {}

	/**
	 * The oldest first.
	 *
	 * @return list<array<string, int|string|null>>
	 */
	public function for_job( int $job_id ): array {}

	/**
	 * The oldest first.
	 *
	 * @return list<array<string, int|string|null>>
	 */
	public function for_workflow( int $workflow_id ): array {}

	/**
	 * The newest first.
	 *
	 * @return list<array<string, int|string|null>>
	 */
	public function for_handler( string $handler, ?int $limit = null ): array {}

	/**
	 * The newest first.
	 *
	 * @return list<array<string, int|string|null>>
	 */
	public function for_event( Enums\LogEvent $event, ?int $limit = null ): array {}

	/**
	 * The oldest first.
	 *
	 * @return list<array<string, int|string|null>>
	 */
	public function since( \DateTimeImmutable $since, ?int $limit = null ): array {}

	/**
	 * The entries that meet every condition given.
	 *
	 * @return list<array<string, int|string|null>>
	 */
	public function query(
		?int $job_id = null,
		?int $workflow_id = null,
		?string $handler = null,
		?Enums\LogEvent $event = null,
		?\DateTimeInterface $since = null,
		?int $limit = null,
		bool $newest_first = false
	): array {}

	/** Deletes old entries, and returns how many rows that was. */
	public function purge( int $older_than_days ): int {}
}

<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * What the admin page and the health checks read. Times are microseconds since 1970, on the database's clock.
 * Counting stops at `$most + 1`, unless `$most` is null. A page's `older` is the `before` of the next.
 *
 * @internal
 *
 * @phpstan-type Claimed array{id: int, handler: string, workflow_id: int|null, since: int}
 * @phpstan-type WorkerRow array{id: int, host: string, pid: int, queues: list<string>, started_at: int, alive: bool, jobs: list<Claimed>}
 * @phpstan-type QueueRow array{
 *     name: string, due: int, later: int, running: int, buried: int, paused: bool, due_since: int|null, counted_to: int|null, workers: int
 * }
 * @phpstan-type Period array{start: int, completed: int, failed: int, estimated: bool}
 * @phpstan-type Filter array{search: string|null, before?: int|null, status?: string|null, queue?: string|null, workflow?: int|null, batch?: int|null}
 * @phpstan-type JobRow array{
 *     id: int, handler: string, queue: string, status: string, attempts: int, max_attempts: int, workflow_id: int|null, batch_id: int|null,
 *     created_at: int, available_at: int, error: string|null
 * }
 * @phpstan-type BatchRow array{id: int, name: string|null, total: int, pending: int, failed: int, created_at: int, finished_at: int|null, cancelled: bool}
 * @phpstan-type MachineRow array{id: int, name: string, status: string, state_name: string, started_at: int, updated_at: int, error: string|null}
 * @phpstan-type Summary array{
 *     id: int, name: string, status: string, step: int, total_steps: int, step_title: string|null, visit: int, parent_id: int|null, key: string|null,
 *     started_at: int, ended_at: int|null, deadline_at: int|null, clock_stopped: bool, error: string|null, actions: list<string>
 * }
 * @phpstan-type DrawnStep array{index: int, title: string, kind: string, subjects: list<string>, seconds: int|null, compensation: string|null}
 * @phpstan-type Stretch array{
 *     event: string, kind: string|null, step: int|null, handler: string, job_id: int|null, attempt: int|null, count: int, began: int, ended: int|null,
 *     error: string|null
 * }
 * @phpstan-type Detail array{summary: Summary, steps: list<DrawnStep>, timeline: list<Stretch>, timeline_is_cut: bool, state_bytes: int, child_id: int|null}
 */
final class Overview {
	private function __construct() {}

	public static function now(): int {}

	/** @return list<WorkerRow> */
	public static function workers(): array {}

	/** @return list<QueueRow> */
	public static function queues( ?int $most ): array {}

	/**
	 * The attempts of the latest periods of this length, the oldest first.
	 *
	 * @return list<Period>
	 */
	public static function activity( int $seconds, int $periods ): array {}

	/**
	 * The largest first.
	 *
	 * @return list<array{name: string, rows: int, bytes: int}>
	 */
	public static function tables(): array {}

	/** How many workflows still run after their deadline. */
	public static function overdue( ?int $most ): int {}

	/**
	 * Since when work that belongs to no queue has been due. An alarm is a wait's time-out or a deadline's warning.
	 *
	 * @return array{schedule: int|null, callback: int|null, alarm: int|null}
	 */
	public static function due_since(): array {}

	/**
	 * What each damaged table lacks, with the statement that mends it. A lost table has no such statement.
	 *
	 * @return list<array{table: string, lacks: list<string>, repair: string|null}>
	 */
	public static function damage(): array {}

	/** Tries a worker's statements, changes nothing, and throws what the server answers. */
	public static function try_work(): void {}

	/**
	 * What a sample of unfinished work needs. The `names` are jobs' handlers that have no namespace and are not
	 * registered in this process.
	 *
	 * @return array{classes: list<string>, names: list<string>}
	 */
	public static function needed_classes(): array {}

	/**
	 * The workflows that have a compensation whose last attempt has failed.
	 *
	 * @return list<int>
	 */
	public static function failed_compensations(): array {}

	/** @return array<string, int> */
	public static function job_counts( ?int $most ): array {}

	/** @return array<string, int> */
	public static function workflow_counts( ?int $most ): array {}

	/** @return array<string, int> */
	public static function machine_counts( ?int $most ): array {}

	/**
	 * @param Filter $filter
	 * @return array{rows: list<MachineRow>, older: int|null}
	 */
	public static function machines( array $filter, int $limit ): array {}

	/**
	 * @param Filter $filter
	 * @return array{rows: list<JobRow>, older: int|null}
	 */
	public static function jobs( array $filter, int $limit ): array {}

	/**
	 * @param Filter $filter
	 * @return array{rows: list<Summary>, older: int|null}
	 */
	public static function workflows( array $filter, int $limit ): array {}

	/**
	 * @param Filter $filter
	 * @return array{rows: list<BatchRow>, older: int|null}
	 */
	public static function batches( array $filter, int $limit ): array {}

	/**
	 * @param Filter $filter
	 * @return array{rows: list<int>, older: int|null} The rows are ids.
	 */
	public static function schedules( array $filter, int $limit ): array {}

	/** @return list<Summary> */
	public static function near_deadline( int $limit ): array {}

	/** @return Detail|null */
	public static function workflow( int $id ): ?array {}
}

<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * What the WordPress plugin needs beyond the public API.
 *
 * @internal
 */
final class Runtime {
	private function __construct() {}

	/** Lasts until the request ends. */
	public static function attach( Host $host ): void {}

	/** Throws the `InvalidArgumentException` with which a worker would refuse the `QUEUETY_*` constants. */
	public static function check_settings(): void {}

	/**
	 * Runs due jobs, starts none after `$seconds`, and returns how many ran.
	 *
	 * @param list<string>|string $queue
	 */
	public static function drain( array|string $queue, float $seconds ): int {}

	/** Whether workers and long calls print their failures and their progress on stderr. */
	public static function narrate( bool $on ): void {}

	/** Whether a supervisor started this process. */
	public static function is_supervised(): bool {}

	/**
	 * Keeps workers running until SIGTERM or SIGINT. In a process that a supervisor started, it is that worker.
	 * With `$on_demand`, a site has workers only while it has work.
	 *
	 * @param \Closure(): list<array{\Queuety\Connection, list<string>}> $sites Each site with its workers' arguments.
	 */
	public static function supervise( string $queue, int $min_workers, int $max_workers, bool $on_demand, \Closure $sites ): void {}

	/**
	 * The names of a site's tables.
	 *
	 * @return list<string>
	 */
	public static function tables( \Queuety\Connection $connection ): array {}

	/** Whether the current site has its tables. */
	public static function is_installed(): bool {}

	/** Whether steps of a migration to the current format are left. No job starts until they are done. */
	public static function is_migrating(): bool {}

	/** Runs those steps, however long that takes. Returns whether there were any. */
	public static function migrate(): bool {}

	/** Whether the current site's tables were copied from another site, so that no job starts. */
	public static function is_copy(): bool {}

	/** Makes copied tables this site's own, and returns whether they were a copy. */
	public static function adopt( bool $discard ): bool {}

	/** Approves or rejects, unless the workflow has left the visit that the person saw. */
	public static function reply( int $workflow_id, int $visit, bool $approves ): void {}

	/**
	 * The newest first.
	 *
	 * @return list<\Queuety\Job>
	 */
	public static function jobs( ?string $queue, ?string $status, int $limit ): array {}

	/**
	 * The handlers under a PSR-4 folder.
	 *
	 * @return list<array{class: string, type: string, name: string|null}>
	 */
	public static function discover( string $directory, string $namespace ): array {}

	/**
	 * Makes the schedules that stand for WordPress's cron events exactly these.
	 *
	 * @param list<array{suffix: string, interval: int, next_run: int, payload: array<string, string>}> $events
	 */
	public static function mirror_cron( array $events ): void {}

	/** Replays the bytes of an exported file, and returns the new workflow's id. */
	public static function replay_file( string $contents ): int {}

	/** Tells the tables given to `Queuety::init()` from all others. It is empty if there are none. */
	public static function site_key(): string {}
}

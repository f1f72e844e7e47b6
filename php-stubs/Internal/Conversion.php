<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * Converts the current site's tables of Queuety 0.22.
 *
 * @phpstan-type Problem array{table: string, id: int, message: string}
 */
final class Conversion {
	/** Whether the current site has tables of Queuety 0.22, or their conversion is half done. */
	public static function is_pending(): bool {}

	/** Whether the old tables have more rows than that in all. */
	public static function is_larger_than( int $rows ): bool {}

	/**
	 * What a conversion would meet. It changes nothing.
	 *
	 * @return array{
	 *     rows: array<string, int>, unfinished_workflows: int, overdue_workflows: int, overdue_waiting_workflows: int,
	 *     queued_jobs: int, interrupted_jobs: int, problems: list<Problem>
	 * }
	 */
	public static function survey(): array {}

	/**
	 * Goes on from where the last call stopped, and returns whether it came to the end.
	 *
	 * @param callable(): bool $go_on Asked after each chunk. False stops the conversion.
	 */
	public static function convert( callable $go_on ): bool {}

	/** @return list<Problem> The rows that were left out, or that need a look. */
	public static function problems(): array {}

	/** Drops the old tables that a conversion has kept, and returns how many there were. */
	public static function drop_old(): int {}

	/** Drops the extension's tables, and gives the old ones their names back. */
	public static function revert(): void {}

	/** @return list<string> Every name that a site's old tables may have. */
	public static function tables( \Queuety\Connection $connection ): array {}
}

<?php

declare(strict_types=1);

namespace Queuety\Internal;

/**
 * What the extension needs from WordPress.
 *
 * @internal
 */
interface Host {
	/** The connection of the current site. It is asked for on every call. */
	public function connection(): \Queuety\Connection;

	/** A worker is about to run jobs in this process. */
	public function before_work(): void;

	/** A job is about to run. */
	public function before_job(): void;

	/** A job has ended, in whatever way. */
	public function after_job(): void;

	/**
	 * The outcome actions that have a listener.
	 *
	 * @return list<string>
	 */
	public function listened(): array;

	/** Posts to a webhook. Returns why that failed, if it did. */
	public function deliver( string $url, string $event, int $delivery_id, string $body ): ?string;

	/** A pool is about to fork, and its children must share no socket. */
	public function before_fork(): void;

	/** Called in each child, and in the parent when the pool ends. */
	public function after_fork(): void;
}

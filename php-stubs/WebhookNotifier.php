<?php

declare(strict_types=1);

namespace Queuety;

/** The URLs that hear of outcomes. */
final class WebhookNotifier {
	/** Has an event, such as `job.buried`, posted to an http or https URL, and returns the webhook's id. */
	public function register( string $event, string $url ): int {}

	/**
	 * The oldest first.
	 *
	 * @return list<array{id: int, event: string, url: string, created_at: string}>
	 */
	public function list(): array {}

	/** The `whsec_` secret that signs its deliveries. An unknown id is a `RuntimeException`. */
	public function secret( int $id ): string {}

	/** What has not been delivered to it yet never is. An unknown id is ignored. */
	public function remove( int $id ): void {}
}

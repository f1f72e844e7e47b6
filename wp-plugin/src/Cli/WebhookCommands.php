<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Queuety;

final class WebhookCommands {
	/**
	 * Has an event posted to a URL.
	 *
	 * ## OPTIONS
	 *
	 * <event>
	 * : job.completed, job.failed or job.buried; or workflow.completed, .failed, .cancelled, .deadline_exceeded or .compensation_failed.
	 *
	 * <url>
	 * : An http or https URL.
	 */
	public function add( Input $input ): void {
		$id = Queuety::webhook_notifier()->register( $input->required( 0 ), $input->required( 1 ) );
		\WP_CLI::success( "Each '{$input->required( 0 )}' will be posted to that URL, as webhook #$id." );
		\WP_CLI::log( 'Its deliveries are signed with this secret: ' . Queuety::webhook_notifier()->secret( $id ) );
	}

	/**
	 * Prints the secret that signs a webhook's deliveries.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The webhook's id.
	 */
	public function secret( Input $input ): void {
		\WP_CLI::line( Queuety::webhook_notifier()->secret( $input->id() ) );
	}

	/**
	 * Lists the webhooks.
	 *
	 * ## OPTIONS
	 *
	 * [--format=<format>]
	 * : table, json, csv, yaml, count or ids.
	 */
	public function list( Input $input ): void {
		$webhooks = Queuety::webhook_notifier()->list();
		if ( [] === $webhooks && 'table' === $input->format() ) {
			\WP_CLI::log( 'This site has no webhooks. Add one with `wp queuety webhook add`.' );
			return;
		}
		Output::rows( $input->format(), $webhooks, [ 'id', 'event', 'url', 'created_at' ] );
	}

	/**
	 * Removes a webhook. What has not been delivered to it yet never is.
	 *
	 * ## OPTIONS
	 *
	 * <id>
	 * : The webhook's id.
	 */
	public function remove( Input $input ): void {
		if ( ! in_array( $input->id(), array_column( Queuety::webhook_notifier()->list(), 'id' ), true ) ) {
			throw new \RuntimeException( "No webhook has the id {$input->id()}. See `wp queuety webhook list`." );
		}
		Queuety::webhook_notifier()->remove( $input->id() );
		\WP_CLI::success( "Nothing more will be posted for webhook #{$input->id()}." );
	}
}

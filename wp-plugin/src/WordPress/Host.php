<?php

declare(strict_types=1);

namespace Queuety\WordPress;

use Queuety\Connection;
use Queuety\Health\Extension;

/** WordPress, as the extension sees it. */
final class Host implements \Queuety\Internal\Host {
	private const ACTIONS = [
		'queuety_job_completed'              => true,
		'queuety_job_failed'                 => true,
		'queuety_job_buried'                 => true,
		'queuety_workflow_completed'         => true,
		'queuety_workflow_failed'            => true,
		'queuety_workflow_cancelled'         => true,
		'queuety_workflow_deadline_exceeded' => true,
		'queuety_workflow_compensation_failed' => true,
	];

	private const WEBHOOK_SECONDS = 5;

	/** @var array<string, Connection> By table prefix. */
	private array $connections = [];

	private ?Baseline $baseline = null;

	public static function wpdb(): \wpdb {
		/** @var \wpdb */
		return $GLOBALS['wpdb'];
	}

	/** The extension refuses a plugin whose version does not fit its own. */
	public function version(): string {
		return Extension::plugin_version();
	}

	/** The connection of the current site. It is asked for on every call. */
	public function connection(): Connection {
		return $this->connection_with( self::wpdb()->prefix );
	}

	/** What tells a site of this WordPress from a copy of it. Null if no site has these tables. */
	public function identity( string $database, string $prefix ): ?string {
		return defined( 'DB_NAME' ) && constant( 'DB_NAME' ) === $database ? Copy::identity( $prefix ) : null;
	}

	public function connection_of( int $site_id ): Connection {
		return $this->connection_with( self::wpdb()->get_blog_prefix( $site_id ) );
	}

	private function connection_with( string $prefix ): Connection {
		// That version alone does not ask for ours.
		if ( ! isset( $this->connections[ $prefix ] ) && '0.1.0' === phpversion( 'queuety' ) ) {
			throw new \RuntimeException( ExtensionNotice::message() );
		}
		$setting = static fn ( string $name ): string => defined( $name ) ? (string) constant( $name ) : '';

		return $this->connections[ $prefix ] ??= new Connection(
			host: $setting( 'DB_HOST' ),
			dbname: $setting( 'DB_NAME' ),
			user: $setting( 'DB_USER' ),
			password: $setting( 'DB_PASSWORD' ),
			prefix: $prefix,
			client_flags: (int) $setting( 'MYSQL_CLIENT_FLAGS' ),
		);
	}

	/** A worker is about to run jobs in this process. */
	public function before_work(): void {
		$this->baseline = new Baseline( self::wpdb() );
	}

	/** A job is about to run. */
	public function before_job(): void {
		$this->baseline?->refresh();
	}

	/** A job has ended, in whatever way. */
	public function after_job(): void {
		$this->baseline?->restore();
	}

	/**
	 * The outcome actions that have a listener. It is asked on every call, so it does without has_action().
	 *
	 * @return list<string>
	 */
	public function listened(): array {
		/** @var array<string, \WP_Hook> $hooks */
		$hooks = $GLOBALS['wp_filter'];
		return array_keys( array_intersect_key( self::ACTIONS, $hooks ) );
	}

	/**
	 * Posts to a webhook. Returns why that failed, if it did.
	 *
	 * @param array<string, string> $headers Those that sign the delivery.
	 */
	public function deliver( string $url, string $event, int $delivery_id, string $body, array $headers = [] ): ?string {
		$headers += [ 'Content-Type' => 'application/json', 'X-Queuety-Event' => $event, 'X-Queuety-Delivery' => (string) $delivery_id ];
		$response = wp_safe_remote_post(
			$url,
			[
				'body'                => $body,
				'headers'             => $headers,
				'timeout'             => self::WEBHOOK_SECONDS,
				// A redirect would turn the POST into a GET, and lose the body.
				'redirection'         => 0,
				'limit_response_size' => 4096,
			]
		);
		if ( $response instanceof \WP_Error ) {
			// A webhook's URL is often its password.
			return str_replace( $url, 'the URL', $response->get_error_message() );
		}
		$status = (int) wp_remote_retrieve_response_code( $response );
		return $status >= 200 && $status < 300 ? null : "The endpoint answered with status $status.";
	}

	/** A pool is about to fork, and its children must share no socket. */
	public function before_fork(): void {
		self::wpdb()->close();
	}

	/** Called in each child, and in the parent when the pool ends. */
	public function after_fork(): void {
		self::wpdb()->db_connect();
		// A persistent object cache opens a connection of its own.
		wp_cache_init();
		wp_start_object_cache();
	}
}

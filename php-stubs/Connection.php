<?php

declare(strict_types=1);

namespace Queuety;

/** Where Queuety's tables are. Nothing is opened until it is used. */
final class Connection {
	/**
	 * @param string $host As `DB_HOST`: a name or an address, with a port or a socket if need be.
	 * @param string $prefix The site's table prefix.
	 * @param string|null $table_prefix What follows it. By default `QUEUETY_TABLE_PREFIX`, or `queuety_`.
	 * @param string|null $driver Ignored: the extension has its own.
	 * @param int $client_flags As `MYSQL_CLIENT_FLAGS`: `MYSQLI_CLIENT_SSL` asks for TLS.
	 */
	public function __construct(
		string $host,
		string $dbname,
		string $user,
		#[\SensitiveParameter] string $password,
		string $prefix = 'wp_',
		?string $table_prefix = null,
		?string $driver = null,
		int $client_flags = 0
	) {}

	/** The site's table prefix. */
	public function prefix(): string {}

	/** What follows the site's prefix. */
	public function table_prefix(): string {}

	/** The full name of a table such as `queuety_jobs`. */
	public function table( string $name ): string {}

	/** Always true. The PHP plugin asks this as it boots, so its site stays up when the extension is loaded. */
	public static function has_available_driver(): bool {}
}

<?php

declare(strict_types=1);

namespace Queuety;

/**
 * The tables of a connection. The PHP plugin calls these as it boots, so its site stays up when the extension is
 * loaded.
 */
final class Schema {
	private function __construct() {}

	/** Creates the tables that are missing. */
	public static function install( Connection $conn ): void {}

	public static function table_exists( Connection $conn, string $table ): bool {}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Packages;

use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\Wait;

/** This machine without Queuety, in a mount namespace whose changes to system folders end with the test. It needs root. */
final class Machine {
	public const PHP = PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;

	private const OVERLAY = <<<'SH'
		mkdir "$0"
		mount -t tmpfs layers "$0"
		for folder in /etc /usr /var/lib /var/log; do
			mkdir -p "$0$folder/upper" "$0$folder/work"
			mount -t overlay overlay -o "lowerdir=$folder,upperdir=$0$folder/upper,workdir=$0$folder/work" "$folder"
		done
		dpkg --purge "php$1-queuety" 2>/dev/null
		find /etc/php /usr/lib/php /var/lib/php -name '*queuety*' -delete
		echo ready
		exec sleep infinity
		SH;

	private readonly Process $holder;

	public function __construct() {
		$this->holder = new Process( [ 'unshare', '--mount', 'sh', '-ec', self::OVERLAY, Scratch::path( 'layers' ), self::PHP ] );
		Wait::until( fn () => str_contains( $this->holder->stdout(), 'ready' ), 'the mount namespace' );
	}

	/** PHP reads the machine's own configuration here, not the stack's. */
	public function start( string ...$command ): Process {
		return new Process( [ 'nsenter', '--mount', '--target', $this->holder->pid, 'env', '-u', 'PHP_INI_SCAN_DIR', ...$command ] );
	}

	public function run( string ...$command ): string {
		return $this->start( ...$command )->finish();
	}

	public function wp( Site $site, string ...$arguments ): string {
		return $this->run( 'php', getenv( 'QUEUETY_WP_CLI' ), "--path=$site->folder", ...$arguments );
	}

	public function start_fpm( Site $site ): Fpm {
		$socket = Scratch::path( 'fpm.sock' );
		$config = Stack::project( 'scripts/site/php-fpm.conf' );
		$this->start( 'QUEUETY_STACK=' . dirname( $socket ), '/usr/sbin/php-fpm' . self::PHP, '--nodaemonize', '--allow-to-run-as-root', '-y', $config );
		Wait::until( static fn () => file_exists( $socket ), 'PHP-FPM to listen' );
		return new Fpm( $site, $socket );
	}

	/** Those of `cli` and `fpm` that load the extension. Neither may complain as it starts. */
	public function loaded_in(): array {
		$loads = function ( string $binary ): bool {
			$modules = $this->run( 'sh', '-c', "$binary -m 2>&1" );
			\PHPUnit\Framework\Assert::assertStringNotContainsString( 'Warning', $modules );
			return in_array( 'queuety', explode( "\n", $modules ), true );
		};
		return array_keys( array_filter( [ 'cli' => 'php', 'fpm' => '/usr/sbin/php-fpm' . self::PHP ], $loads ) );
	}
}

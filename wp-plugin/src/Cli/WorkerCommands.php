<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Connection;
use Queuety\Internal\Runtime;
use Queuety\Queuety;
use Queuety\WordPress\Host;
use Queuety\WordPress\Network;

final class WorkerCommands {
	public function __construct( private readonly Host $host ) {}

	/**
	 * Runs jobs until it is told to stop.
	 *
	 * ## OPTIONS
	 *
	 * [--queue=<queue>]
	 * : The queues to serve, the most urgent first, with commas between them. By default `default`.
	 *
	 * [--once]
	 * : Run one job in this process, and stop.
	 *
	 * [--workers=<n>]
	 * : How many worker processes to keep running. By default 1.
	 *
	 * [--min-workers=<n>]
	 * : The fewest workers of a pool that follows the backlog. By default 1.
	 *
	 * [--max-workers=<n>]
	 * : The most workers of such a pool.
	 *
	 * [--network]
	 * : Serve every site of the network. A site has workers while it has work.
	 */
	public function work( Input $input ): void {
		$queue   = $input->text( 'queue' ) ?? 'default';
		$network = $input->flag( 'network' );
		$fixed   = $input->number( 'workers', 1 );
		$least   = $input->number( 'min-workers', 1 );
		$most    = $input->number( 'max-workers', 1 );
		$problem = match ( true ) {
			null !== $fixed && null !== ( $least ?? $most ) => '--workers fixes the size of the pool. Drop it, or drop --min-workers and --max-workers.',
			null !== $least && null === $most => 'A pool that grows needs an upper limit. Add --max-workers.',
			$network && ! is_multisite() => '--network needs a multisite network.',
			$input->flag( 'once' ) && ( $network || ( $fixed ?? $most ?? 1 ) > 1 ) => '--once takes no pool and no --network.',
			default => null,
		};
		if ( null !== $problem ) {
			throw new \InvalidArgumentException( $problem );
		}

		$say = Runtime::is_supervised() ? static fn ( string $line ) => null : \WP_CLI::log( ... );
		$say( $input->flag( 'once' ) ? "Taking one job from '$queue'." : "Taking jobs from '$queue'. Stop with Ctrl+C or SIGTERM." );
		if ( $input->flag( 'once' ) ) {
			Queuety::worker()->run( $queue, once: true );
		} else {
			Runtime::supervise( $queue, $fixed ?? $least ?? 1, $fixed ?? $most ?? 1, $network, fn (): array => $this->sites( $queue, $network ) );
		}
		$say( 'Success: No longer taking jobs.' );
	}

	/** @return list<array{Connection, list<string>}> */
	private function sites( string $queue, bool $network ): array {
		$command = [ ...self::global_arguments(), ...explode( ' ', Queuety::cli_command() ), 'work', "--queue=$queue" ];
		if ( ! $network ) {
			return [ [ Queuety::connection(), $command ] ];
		}
		// A worker boots as its site, since switch_to_blog() would not load that site's plugins.
		$site = fn ( \WP_Site $site ): array => [ $this->host->connection_of( $site->id ), [ ...$command, "--url=$site->domain$site->path" ] ];
		return array_map( $site, Network::live_sites() );
	}

	/**
	 * WP-CLI's own arguments, such as --path. The rest may belong to a command that merely calls this one.
	 *
	 * @return list<string>
	 */
	private static function global_arguments(): array {
		$names     = implode( '|', array_keys( \WP_CLI::get_configurator()->get_spec() ) );
		$arguments = array_slice( $GLOBALS['argv'], 1 );
		/** @var list<string> */
		return array_values( (array) preg_grep( "/^(@|--(no-)?($names|allow-root)(=|$))/", $arguments ) );
	}

	/**
	 * Runs jobs until none is due.
	 *
	 * ## OPTIONS
	 *
	 * [--queue=<queue>]
	 * : The queues to drain, the most urgent first, with commas between them. By default `default`.
	 */
	public function flush( Input $input ): void {
		$count = Queuety::worker()->flush( $input->text( 'queue' ) ?? 'default' );
		\WP_CLI::success( "Jobs run: $count." );
	}

	/**
	 * Has every worker, on every host, finish its job and come back on the code that is now deployed.
	 *
	 * ## OPTIONS
	 *
	 * [--network]
	 * : Restart the workers of every site of the network.
	 */
	public function restart( Input $input ): void {
		foreach ( Network::each_site( $input->flag( 'network' ) ) as $_ ) {
			if ( Runtime::is_installed() ) {
				Queuety::restart_workers();
			}
		}
		\WP_CLI::success( 'Workers will restart after their current jobs.' );
	}

	/**
	 * Takes back the jobs of workers that have died. Live workers keep theirs.
	 */
	public function recover(): void {
		$count = Queuety::recover_stale_jobs();
		\WP_CLI::success( "Jobs taken back from lost workers: $count." );
	}
}

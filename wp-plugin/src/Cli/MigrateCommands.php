<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Internal\Conversion;
use Queuety\Internal\Runtime;
use Queuety\WordPress\Network;
use Queuety\WordPress\Switching;

/** Bringing the tables to the current format, and going back to Queuety 0.22. */
final class MigrateCommands {
	private const NOTHING_TO_DO = 'There are no tables of Queuety 0.22 to convert.';

	/**
	 * Migrates the tables of an earlier version, or converts those of the PHP plugin Queuety 0.22.
	 *
	 * A conversion keeps the old tables, with `_v022` added to their names. After an interruption, either goes on from where it stopped.
	 *
	 * ## OPTIONS
	 *
	 * [--dry-run]
	 * : Only count the rows and the overdue workflows, and list the rows that can't be converted.
	 *
	 * [--drop-old]
	 * : Drop the old tables that a conversion has kept. There is no way back after that.
	 *
	 * [--revert]
	 * : Go back: drop the extension's tables, and give the old ones their names again.
	 *
	 * [--network]
	 * : Do so for every site of the network.
	 *
	 * [--yes]
	 * : Do not ask before dropping tables.
	 */
	public function migrate( Input $input ): void {
		$modes = array_values( array_filter( [ 'dry-run', 'drop-old', 'revert' ], $input->flag( ... ) ) );
		if ( count( $modes ) > 1 ) {
			throw new \InvalidArgumentException( "--$modes[0] and --$modes[1] do not go together." );
		}
		[ $action, $question ] = match ( $modes[0] ?? null ) {
			'dry-run'  => [ self::survey( ... ), null ],
			'drop-old' => [ self::drop_old( ... ), 'Drop the old tables, and with them the way back to Queuety 0.22?' ],
			'revert'   => [ self::revert( ... ), 'Drop all that was stored since the conversion? Work that was unfinished then will run again.' ],
			default    => [ self::convert( ... ), null ],
		};
		if ( null !== $question && ! $input->flag( 'yes' ) ) {
			\WP_CLI::confirm( $question );
		}
		if ( $input->flag( 'network' ) ) {
			self::on_every_site( $action );
		} else {
			$action();
		}
	}

	private static function on_every_site( \Closure $action ): void {
		$failures = 0;
		foreach ( Network::each_site( true ) as $url ) {
			\WP_CLI::log( Output::plain( $url ) );
			try {
				$action();
			} catch ( \RuntimeException $error ) {
				\WP_CLI::warning( Output::plain( $error->getMessage() ) );
				++$failures;
			}
		}
		if ( $failures > 0 ) {
			throw new \RuntimeException( "It failed on $failures of the sites." );
		}
	}

	private static function convert(): void {
		$pending = Conversion::is_pending();
		Switching::convert( static fn (): bool => true );
		$migrated = Runtime::is_installed() && Runtime::migrate();
		$problems = Conversion::problems();
		self::list_problems( $problems );
		$remark = [] === $problems ? '' : ' Rows that need a look: ' . count( $problems ) . '.';
		$done   = match ( true ) {
			$pending  => 'Converted. The old tables are kept until `migrate --drop-old`.',
			$migrated => 'Migrated the tables to the current format.',
			default   => self::NOTHING_TO_DO,
		};
		\WP_CLI::success( $done . $remark );
	}

	private static function survey(): void {
		if ( ! Conversion::is_pending() ) {
			\WP_CLI::success( self::NOTHING_TO_DO );
			return;
		}
		$survey = Conversion::survey();
		Output::fields( $survey['rows'], 28 );
		\WP_CLI::line();
		$counts = [
			'Unfinished workflows'  => $survey['unfinished_workflows'],
			'Overdue workflows'     => "{$survey['overdue_workflows']} (the first worker or WP-Cron run fails them)",
			'Late, but not running' => "{$survey['overdue_waiting_workflows']} (waiting or paused; they fail when they go on)",
			'Queued jobs'           => $survey['queued_jobs'],
			'Interrupted jobs'      => "{$survey['interrupted_jobs']} (they run again)",
		];
		Output::fields( $counts, 28 );
		self::list_problems( $survey['problems'] );
		\WP_CLI::success( 'This was a dry run, and nothing was changed.' );
	}

	private static function drop_old(): void {
		\WP_CLI::success( 'Dropped ' . Conversion::drop_old() . ' old tables.' );
	}

	private static function revert(): void {
		Conversion::revert();
		\WP_CLI::success( 'The tables of Queuety 0.22 are back. Deactivate this plugin and disable the extension before you activate that one.' );
	}

	/** @param list<array{table: string, id: int, message: string}> $problems */
	private static function list_problems( array $problems ): void {
		foreach ( $problems as $problem ) {
			\WP_CLI::warning( Output::plain( "{$problem['table']} #{$problem['id']}: {$problem['message']}" ) );
		}
	}
}

<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Internal\Runtime;
use Queuety\WordPress\Network;

final class AdoptCommands {
	/**
	 * Lets a site run jobs from tables that were copied from another, or after its address has changed.
	 *
	 * ## OPTIONS
	 *
	 * [--discard]
	 * : First drop the work, schedules and webhooks that came with the copy, with no compensation. Use this on a staging site.
	 *
	 * [--network]
	 * : Do so for every site of the network.
	 */
	public function adopt( Input $input ): void {
		$adopted = 0;
		foreach ( Network::each_site( $input->flag( 'network' ) ) as $_ ) {
			$adopted += (int) ( Runtime::is_installed() && Runtime::adopt( $input->flag( 'discard' ) ) );
		}
		\WP_CLI::success(
			match ( true ) {
				0 === $adopted            => 'The tables are not a copy, so nothing was changed.',
				$input->flag( 'discard' ) => 'The copied work is dropped, and new jobs will run here.',
				default                   => 'The work in these tables will now run here.',
			}
		);
	}
}

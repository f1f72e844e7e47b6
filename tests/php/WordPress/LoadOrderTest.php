<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\TestCase;

final class LoadOrderTest extends TestCase {
	public function test_a_plugin_that_sorts_earlier_can_use_queuety_as_it_loads(): void {
		$plugin = <<<'PHP'
			<?php
			/** Plugin Name: Acme */
			class AcmeJob implements Queuety\Contracts\Job {
				use Queuety\Dispatchable;
				public function handle(): void {}
			}
			Queuety\Queuety::schedule( AcmeJob::class )->every( '1 hour' );
			PHP;
		rename( Scratch::file( $plugin ), $file = "{$this->site->folder}/wp-content/plugins/acme.php" );

		try {
			$this->site->wp( 'plugin', 'activate', 'acme' );
			$this->assertSame( [ 'AcmeJob' ], array_column( $this->site->json( 'queuety', 'schedule', 'list' ), 'Handler' ) );
		} finally {
			unlink( $file );
			$this->site->evaluate( 'update_option( "active_plugins", array_diff( get_option( "active_plugins" ), [ "acme.php" ] ) );' );
		}
	}
}

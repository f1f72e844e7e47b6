<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Fpm;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/**
 * Needs a copy of Queuety 0.22, so it is left out unless asked for:
 * PEER=<folder> make test ARGS='--group peer'
 *
 * @group peer
 */
final class OriginalPluginTest extends TestCase {
	public function test_the_site_stays_up_when_the_extension_is_loaded_under_the_original_plugin(): void {
		$plugin = getenv( 'PEER' ) ?: $this->fail( 'Set PEER to the folder of Queuety 0.22.' );
		( new Site( 'peer', Stack::without_extension() ) )->create( $plugin );
		$site   = new Site( 'peer' );
		$fpm    = new Fpm( $site );
		$db     = new Database( 'wordpress_peer', 'wp_queuety_' );
		$tables = $db->tables();
		$cookie = $site->evaluate( 'return AUTH_COOKIE . "=" . rawurlencode( wp_generate_auth_cookie( 1, time() + 600 ) );' );

		$this->assertStringContainsString( 'Hello world!', $fpm->get( '/index.php' ) );
		$this->assertStringContainsString( 'Deactivate', $fpm->get( '/wp-admin/plugins.php', [ 'HTTP_COOKIE' => $cookie ] ) );
		$this->assertTrue( $fpm->evaluate( 'do_action( "queuety_cron_process" ); return true;' ) );
		$this->assertStringContainsString( 'Success', $site->wp( 'plugin', 'deactivate', 'queuety' ) );
		$this->assertSame( $tables, $db->tables() );
	}
}

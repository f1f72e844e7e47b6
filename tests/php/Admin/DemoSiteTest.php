<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class DemoSiteTest extends TestCase {
	protected function choose_site(): Site {
		return ( new Site( 'demo' ) )->create( getenv( 'QUEUETY_PLUGIN' ) ?: Stack::project( 'wp-plugin' ) );
	}

	public function test_the_printed_login_leads_to_a_page_with_live_work(): void {
		$taken   = stream_socket_server( 'tcp://127.0.0.1:0' );
		$env     = [ 'PORT' => explode( ':', stream_socket_get_name( $taken, false ) )[1], 'QUEUETY_SITE' => $this->site->folder ];
		$refused = new Process( [ Stack::project( 'scripts/demo-site.sh' ) ], $env );
		$this->assertSame( 1, $refused->exit_code() );
		$this->assertStringContainsString( 'is in use', $refused->stderr() );
		fclose( $taken );

		$demo  = new Process( [ Stack::project( 'scripts/demo-site.sh' ) ], $env );
		$login = Wait::until( static fn () => preg_match( '/Open (\S+).*Password: (\w+)\n/s', $demo->stdout(), $found ) ? $found : null, 'the login', 60 );
		Wait::until( fn () => $this->db->value( "SELECT COUNT(*) FROM {logs} WHERE handler LIKE '%ReserveStock'" ), 'an order', 30 );

		$shell = [ 'env', '-i', 'PATH=/usr/bin:/bin', 'bash', '-c', 'source "$0" && wp queuety schedule list', Stack::path( 'env' ) ];
		$this->assertStringContainsString( 'Shop\Visitors', ( new Process( $shell ) )->finish() );

		$request = curl_init( "http://127.0.0.1:{$env['PORT']}/wp-login.php" );
		curl_setopt_array( $request, [ CURLOPT_RETURNTRANSFER => true, CURLOPT_FOLLOWLOCATION => true, CURLOPT_COOKIEFILE => '', CURLOPT_PROXY => '' ] );
		curl_setopt( $request, CURLOPT_POSTFIELDS, http_build_query( [ 'log' => 'admin', 'pwd' => $login[2], 'redirect_to' => $login[1] ] ) );
		$this->assertContains( 'fulfil_order', AdminTestCase::texts( curl_exec( $request ), '//td//strong' ) );
	}
}

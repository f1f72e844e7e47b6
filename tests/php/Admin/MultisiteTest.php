<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use Queuety\Queuety;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

final class MultisiteTest extends TestCase {
	protected function choose_site(): Site {
		return ( new Site( 'network' ) )->create( getenv( 'QUEUETY_PLUGIN' ) ?: Stack::project( 'wp-plugin' ), '--multisite' );
	}

	public function test_a_sites_administrator_sees_only_that_site(): void {
		Queuety::workflow( 'of_the_main_site' )->wait_for_signal( 'go' )->dispatch();
		$path   = uniqid( '/s' );
		$cookie = $this->site->evaluate(
			'$user = wpmu_create_user( uniqid(), uniqid(), uniqid() . "@example.com" );
			switch_to_blog( wp_insert_site( [ "domain" => "localhost", "path" => $path, "user_id" => $user ] ) );
			Queuety::workflow( "of_its_own" )->wait_for_signal( "go" )->dispatch();
			return AUTH_COOKIE . "=" . rawurlencode( wp_generate_auth_cookie( $user, time() + 600 ) );',
			[ 'path' => $path ]
		);
		$open   = fn ( string $site ) => $this->fpm->get(
			'/wp-admin/tools.php',
			[ 'HTTP_COOKIE' => $cookie, 'QUERY_STRING' => 'page=queuety&tab=workflows', 'REQUEST_URI' => "$site/wp-admin/tools.php?page=queuety&tab=workflows" ]
		);

		$this->assertSame( [ 'of_its_own' ], AdminTestCase::texts( $open( $path ), '//tbody//strong' ) );
		$this->assertStringContainsString( 'Status: 403', $open( '' ) );
	}
}

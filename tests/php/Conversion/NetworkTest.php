<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use QueuetyTests\Support\Database;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

final class NetworkTest extends TestCase {
	private int $blog;
	private Database $blog_db;

	protected function choose_site(): Site {
		return ( new Site( 'network' ) )->create( getenv( 'QUEUETY_PLUGIN' ) ?: Stack::project( 'wp-plugin' ), '--multisite' );
	}

	protected function setUp(): void {
		parent::setUp();
		$this->blog    = (int) $this->site->wp( 'site', 'create', '--slug=' . uniqid(), '--porcelain' );
		$this->blog_db = new Database( $this->db->name, str_replace( 'wp_', "wp_{$this->blog}_", $this->db->prefix ) );
		OldTables::install( $this->db );
		OldTables::install( $this->blog_db );
		$this->blog_db->run( 'UPDATE {workflows} SET state = REPLACE( state, \'"scene":"plain"\', \'"scene":"second"\' )' );
	}

	public function test_the_command_converts_one_site_or_all(): void {
		$this->site->wp( 'queuety', 'migrate' );
		$this->assertSame( [], preg_grep( '/_v022$/', $this->blog_db->tables() ) );

		$this->site->wp( 'queuety', 'migrate', '--network' );

		$this->assert_each_site_has_its_own_work();
	}

	public function test_a_network_activation_converts_every_small_site(): void {
		$this->site->wp( 'plugin', 'deactivate', 'queuety', '--network' );

		$this->site->wp( 'plugin', 'activate', 'queuety', '--network' );

		$this->assert_each_site_has_its_own_work();
	}

	private function assert_each_site_has_its_own_work(): void {
		$url = $this->site->evaluate( "return get_home_url( $this->blog );" );
		$this->site->wp( 'queuety', 'flush', '--queue=plain', "--url=$url" );
		$this->site->wp( 'queuety', 'flush', '--queue=plain' );
		$this->assertSame( [ [ 'b', 'c' ], [ 'b', 'c' ] ], [ Journal::data( 'second' ), Journal::data( 'plain' ) ] );

		$this->site->wp( 'site', 'delete', $this->blog, '--yes' );
		$this->assertSame( [], $this->blog_db->tables() );
	}
}

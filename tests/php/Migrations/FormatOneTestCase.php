<?php

declare(strict_types=1);

namespace QueuetyTests\Migrations;

use Queuety\Queuety;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\TestCase;

/** `$this->db` has a prefix of its own and no tables yet. The site and this process both use it. */
abstract class FormatOneTestCase extends TestCase {
	private Database $usual;

	protected function setUp(): void {
		parent::setUp();
		$this->usual = $this->db;
		$this->db    = $this->site->use_tables( $this->unused_prefix() );
		Queuety::init( $this->connection() );
	}

	protected function tearDown(): void {
		$own      = $this->db;
		$this->db = $this->usual;
		parent::tearDown();
		$own->drop_tables();
	}

	protected function migrate(): void {
		$this->site->wp( 'queuety', 'migrate' );
	}

	protected function layout_of_a_fresh_install(): array {
		$fresh = $this->unused_prefix();
		Queuety::init( $this->connection( prefix: $fresh->prefix ) );
		Queuety::ensure_schema();
		$layout = Layout::of( $fresh );
		$fresh->drop_tables();
		Queuety::init( $this->connection() );
		return $layout;
	}

	private function unused_prefix(): Database {
		return new Database( $this->db->name, 'wp_f' . bin2hex( random_bytes( 3 ) ) . '_' );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Storage;

use InvalidArgumentException;
use Queuety\Connection;
use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Server;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class ConnectionTest extends TestCase {
	private const ROUND_TRIP = '$id = Queuety::workflow( "a" )->then( Handlers\First::class )->dispatch(); Queuety::worker()->flush(); return $id;';

	/**
	 * @testWith ["127.0.0.1:PORT", {}]
	 *           ["127.0.0.1", {"mysqli.default_port": "PORT"}]
	 *           ["[::ffff:7f00:1]:PORT", {}]
	 *           ["localhost", {"mysqli.default_socket": "SOCKET"}]
	 *           ["localhost:1", {"mysqli.default_socket": "SOCKET"}]
	 *           ["localhost:SOCKET", {}]
	 *           ["localhost:PORT:SOCKET", {}]
	 *           [":SOCKET", {}]
	 */
	public function test_every_form_of_db_host_works( string $host, array $ini ): void {
		$server = new Server();
		$places = [ 'PORT' => $server->port(), 'SOCKET' => $server->socket() ];
		$flags  = array_map( static fn ( $name, $value ) => "-d$name=" . strtr( $value, $places ), array_keys( $ini ), $ini );
		$this->site->define( [ 'DB_HOST' => strtr( $host, $places ) ] );

		$id = $this->site->using( php_flags: $flags )->evaluate( self::ROUND_TRIP );

		$this->assert_status( 'completed', $id );
	}

	public function test_an_account_may_use_ed25519(): void {
		if ( ! str_contains( $this->db->value( 'SELECT VERSION()' ), 'MariaDB' ) ) {
			$this->markTestSkipped( 'Only MariaDB has ed25519.' );
		}
		$this->create_user( 'edwards' );
		$this->db->run( "INSTALL SONAME 'auth_ed25519'", "ALTER USER edwards IDENTIFIED VIA ed25519 USING PASSWORD( 'curve' )" );

		Queuety::init( $this->connection( user: 'edwards', password: 'curve' ) );
		$id = $this->workflow( First::class )->dispatch();
		$this->flush();
		$this->assert_status( 'completed', $id );

		Queuety::init( $this->connection( user: 'edwards', password: 'wrong' ) );
		$this->assert_throws( RuntimeException::class, 'Access denied', Queuety::stats( ... ) );
	}

	public function test_client_flags_turn_on_tls_with_a_self_signed_certificate(): void {
		$this->create_user( 'encrypted', 'REQUIRE SSL' );
		$this->site->define(
			[
				'DB_HOST'            => $this->credentials()['host'],
				'DB_USER'            => 'encrypted',
				'MYSQL_CLIENT_FLAGS' => MYSQLI_CLIENT_SSL | MYSQLI_CLIENT_SSL_DONT_VERIFY_SERVER_CERT,
			]
		);
		$this->assert_status( 'completed', $this->site->evaluate( self::ROUND_TRIP ) );

		// WordPress does not verify the certificate under the plain flag either.
		$this->site->define( [ 'MYSQL_CLIENT_FLAGS' => MYSQLI_CLIENT_SSL ] );
		$this->assert_status( 'completed', $this->site->evaluate( self::ROUND_TRIP ) );
	}

	public function test_it_works_without_wordpress(): void {
		$connection = $this->connection( table_prefix: 'shop_' );
		Queuety::init( $connection );
		Queuety::ensure_schema();

		$this->workflow( First::class )->dispatch();
		$this->flush();

		$this->assertSame( $connection, Queuety::connection() );
		$this->assertSame( [ 'completed' ], $this->db->column( "SELECT status FROM {$this->db->prefix}shop_workflows" ) );
		$this->assertSame( 0, $this->count_workflows() );
	}

	public function test_use_before_init_says_what_is_missing(): void {
		Queuety::reset();

		$this->assert_throws( RuntimeException::class, 'init', static fn () => Queuety::workflow_status( 1 ) );
	}

	public function test_a_connection_that_fails_names_the_cause(): void {
		$causes = [
			'denied'         => [ 'password' => 'wrong' ],
			'wordpress_none' => [ 'dbname' => 'wordpress_none' ],
			'connect'        => [ 'host' => 'localhost:' . Scratch::path( 'no.sock' ) ],
		];
		foreach ( $causes as $cause => $override ) {
			Queuety::init( $this->connection( ...$override ) );
			$this->assert_throws( RuntimeException::class, $cause, fn () => $this->workflow( First::class )->dispatch() );
		}
	}

	public function test_a_prefix_that_is_no_table_name_is_refused(): void {
		$install = function (): void {
			Queuety::init( $this->connection( prefix: 'wp` x' ) );
			Queuety::ensure_schema();
		};

		$this->assert_throws( InvalidArgumentException::class, 'prefix|table', $install );
	}

	public function test_a_forked_child_leaves_the_parents_connection_alone(): void {
		$this->standalone(
			<<<'PHP'
			$dispatch = static fn () => Queuety::workflow( 'a' )->then( Handlers\First::class )->dispatch();
			$dispatch();
			$child = pcntl_fork();
			array_map( $dispatch, range( 1, 50 ) );
			$child ? pcntl_wait( $status ) : exit;
			$dispatch();
			PHP
		)->finish();

		$this->assertSame( 102, $this->count_workflows() );
	}

	public function test_a_server_without_skip_locked_is_refused(): void {
		// No such server is packaged any more, so a current MariaDB goes by an old version's name.
		$old = new Server( 'db-old' );
		$old->control( 'create', env: [ 'DB' => 'mariadb' ] );
		$old->control( 'start', [ '--version=10.5.27-MariaDB' ] );
		try {
			$old->control( 'sql', [ 'CREATE DATABASE wordpress' ] );
			Queuety::init( new Connection( ...$old->credentials( 'wordpress' ) ) );

			$this->assert_throws( RuntimeException::class, 'SKIP LOCKED', Queuety::ensure_schema( ... ) );
		} finally {
			$old->control( 'kill' );
		}
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use QueuetyTests\Handlers\Runs;
use QueuetyTests\Support\Database;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class MultisiteTest extends TestCase {
	/** Dispatches a job that records which site it runs as, and which site its process booted as. */
	private const DISPATCH = 'Queuety::workflow( "probe" )->then( Handlers\Runs::class )
		->dispatch( [ "code" => \'Support\Journal::record( "site", [ get_current_blog_id(), $GLOBALS["booted_as"] ] );\' ] );';

	protected function choose_site(): Site {
		return ( new Site( 'network' ) )->create( getenv( 'QUEUETY_PLUGIN' ) ?: Stack::project( 'wp-plugin' ), '--multisite' );
	}

	protected function setUp(): void {
		parent::setUp();
		$this->site->load( Scratch::file( '<?php QueuetyTests\Support\Journal::record( "boot", $GLOBALS["booted_as"] = get_current_blog_id() );' ) );
	}

	public function test_a_job_dispatched_under_switch_to_blog_belongs_to_that_site(): void {
		[ $blog, $url ] = $this->create_blog();

		$this->site->evaluate( "switch_to_blog( $blog );" . self::DISPATCH . 'restore_current_blog();' . self::DISPATCH );

		$this->assertSame( 1, $this->count_workflows() );
		$this->assertSame( 1, $this->tables_of( $blog )->value( 'SELECT COUNT(*) FROM {workflows}' ) );
		$this->site->wp( 'queuety', 'flush' );
		$this->assertSame( [ [ 1, 1 ] ], Journal::data( 'site' ) );
		$this->site->start( 'queuety', 'work', "--url=$url" );
		$this->assertSame( [ $blog, $blog ], Journal::await( 'site', 2 )->data );
	}

	/**
	 * @testWith ["ApcuCache"]
	 *           ["MemoryCache"]
	 */
	public function test_each_site_has_its_own_cache( string $class ): void {
		[ $blog ] = $this->create_blog();

		$seen = $this->site->using( php_flags: [ '-d', 'apc.enable_cli=1' ] )->evaluate(
			<<<'PHP'
			$cache = new $class();
			$cache->set( 'token', 'main' );
			switch_to_blog( $blog );
			$seen = [ $cache->get( 'token' ), $cache->add( 'token', 'other' ), $cache->get( 'token' ) ];
			$cache->flush();
			$seen[] = $cache->get( 'token' );
			restore_current_blog();
			return [ ...$seen, $cache->get( 'token' ) ];
			PHP,
			[ 'class' => "Queuety\\Cache\\$class", 'blog' => $blog ]
		);

		$this->assertSame( [ null, true, 'other', null, 'main' ], $seen );
	}

	public function test_a_site_that_a_handler_switched_to_does_not_reach_the_next_job(): void {
		[ $blog ] = $this->create_blog();
		$id       = $this->workflow( Runs::class )->dispatch( [ 'code' => "switch_to_blog( $blog ); switch_to_blog( $blog );" ] );
		$this->site->evaluate( self::DISPATCH );

		$this->site->wp( 'queuety', 'flush' );

		$this->assert_status( 'completed', $id );
		$this->assertSame( [ [ 1, 1 ] ], Journal::data( 'site' ) );
	}

	public function test_network_serves_every_site_and_starts_workers_only_for_due_work(): void {
		[ $busy ]  = $this->create_blog();
		[ $later ] = $this->create_blog();
		$this->create_blog();
		$this->site->evaluate(
			self::DISPATCH . "switch_to_blog( $busy );" . self::DISPATCH . "switch_to_blog( $later ); Queuety::workflow( 'a' )->delay( hours: 1 )->dispatch();"
		);

		$supervisor = $this->site->start( 'queuety', 'work', '--network' );
		Journal::await( 'site', 2 );
		$this->assertSame( 0, $supervisor->signal( SIGTERM )->exit_code() );

		$this->assertEqualsCanonicalizing( [ [ 1, 1 ], [ $busy, $busy ] ], Journal::data( 'site' ) );
		$this->assertEqualsCanonicalizing( [ 1, $busy ], array_unique( Journal::data( 'boot' ) ) );
	}

	public function test_network_serves_a_site_created_after_it_started(): void {
		$this->site->evaluate( self::DISPATCH );
		$this->site->start( 'queuety', 'work', '--network' );
		Journal::await( 'site' );

		$blog = $this->fpm->evaluate(
			'$blog = wp_insert_site( [ "domain" => "localhost", "path" => uniqid( "/s" ) ] ); switch_to_blog( $blog );' . self::DISPATCH . 'return $blog;'
		);

		$this->assertSame( [ $blog, $blog ], Journal::await( 'site', 2 )->data );
	}

	public function test_network_expires_a_workflow_on_a_site_with_no_due_job(): void {
		[ $blog ] = $this->create_blog();
		$this->site->start( 'queuety', 'work', '--network' );

		$this->site->evaluate(
			"switch_to_blog( $blog ); Queuety::workflow( 'a' )->delay( hours: 1 )->must_complete_within( 1 )->on_deadline( Handlers\Alert::class )->dispatch();"
		);

		$alert = Journal::await( 'Alert' );
		$this->assertSame( $blog, array_column( Journal::calls( 'boot' ), 'data', 'pid' )[ $alert->pid ] );
		$this->assertSame( 'Deadline exceeded', $this->tables_of( $blog )->value( 'SELECT error_message FROM {workflows}' ) );
	}

	/** Returns its id and URL. */
	private function create_blog(): array {
		$slug = uniqid( 's' );
		return [ (int) $this->site->wp( 'site', 'create', "--slug=$slug", '--porcelain' ), "localhost/$slug/" ];
	}

	private function tables_of( int $blog ): Database {
		return new Database( $this->db->name, str_replace( 'wp_', "wp_{$blog}_", $this->db->prefix ) );
	}

	public function test_the_tables_of_a_deleted_site_stay_gone_though_its_worker_idles(): void {
		[ $blog, $url ] = $this->create_blog();
		$tables         = $this->tables_of( $blog );
		$this->site->wp( 'queuety', 'status', "--url=$url" );
		$worker = $this->site->start( 'queuety', 'work', "--url=$url" );
		Wait::until( static fn () => $tables->value( 'SELECT COUNT(*) FROM {workers}' ), 'its worker' );

		$this->site->wp( 'site', 'delete', $blog, '--yes' );

		$this->assert_command_fails( 'has been deleted', $worker );
		$this->assertSame( [], $tables->tables() );
	}
}

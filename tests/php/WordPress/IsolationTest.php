<?php

declare(strict_types=1);

namespace QueuetyTests\WordPress;

use QueuetyTests\Handlers\LoadsPost;
use QueuetyTests\Handlers\Runs;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

final class IsolationTest extends TestCase {
	public function test_each_job_sees_options_and_posts_as_they_are_now(): void {
		$post = $this->fpm->evaluate( 'update_option( "colour", "red" ); delete_option( "shape" ); return wp_insert_post( [ "post_title" => "Draft" ] );' );
		$read = "return [ 'seen' => [ get_option( 'colour' ), get_option( 'shape' ), get_post( $post )->post_title ] ];";
		$this->work();
		$this->assertSame( [ 'red', false, 'Draft' ], $this->seen_by_job( $read ) );

		$this->fpm->evaluate(
			"update_option( 'colour', 'blue' ); add_option( 'shape', 'round' ); wp_update_post( [ 'ID' => $post, 'post_title' => 'Final' ] );"
		);

		$this->assertSame( [ 'blue', 'round', 'Final' ], $this->seen_by_job( $read ) );
		$this->assertCount( 1, array_unique( array_column( Journal::calls(), 'pid' ) ) );
	}

	public function test_the_runtime_cache_is_reset_between_fast_jobs_too(): void {
		$code = '$seen = wp_cache_get( "key" ); wp_cache_set( "key", "stale" ); return [ "seen" => $seen ];';
		$ids  = $this->dispatch_many( 100, $this->workflow( Runs::class ), [ 'code' => $code ] );

		$this->site->wp( 'queuety', 'flush' );

		$this->assertSame( array_fill( 0, 100, false ), array_map( fn ( int $id ) => $this->state_of( $id )['seen'], $ids ) );
	}

	public function test_a_shared_object_cache_is_never_flushed(): void {
		$this->site->add( 'object-cache.php', Stack::project( 'tests/php/Fixtures/object-cache.php' ) );
		$this->site->evaluate( 'wp_cache_set( "key", "kept", "shared" );' );
		$this->work();

		$this->seen_by_job( 'wp_cache_set( "key", "stale" ); return [ "seen" => null ];' );

		$this->assertSame( [ 'kept', false ], $this->seen_by_job( 'return [ "seen" => [ wp_cache_get( "key", "shared" ), wp_cache_get( "key" ) ] ];' ) );
	}

	public static function leftovers(): array {
		return [
			'the current user' => [ 'wp_set_current_user( 1 );', 'get_current_user_id()' ],
			'an output buffer' => [ 'ob_start(); ob_start(); echo "half a page";', 'ob_get_level()' ],
			'saved queries'    => [ '$wpdb->query( "DO \'leftover\'" );', 'str_contains( json_encode( $wpdb->queries ), "leftover" )' ],
			'one past $wpdb'   => [
				'$wpdb->dbh->begin_transaction(); $wpdb->dbh->query( "INSERT INTO wp_options ( option_name, option_value ) VALUES ( \'raw\', 1 )" );',
				'$wpdb->get_var( "SELECT option_value FROM wp_options WHERE option_name = \'raw\'" )',
			],
			'a transaction'    => [
				'$wpdb->query( "START TRANSACTION" ); $wpdb->insert( $wpdb->options, [ "option_name" => "half_done", "option_value" => 1 ] );',
				'$wpdb->get_var( "SELECT option_value FROM wp_options WHERE option_name = \'half_done\'" )',
			],
		];
	}

	/** @dataProvider leftovers */
	public function test_what_a_handler_leaves_behind_does_not_reach_the_next( string $leave, string $look ): void {
		$this->site->define( [ 'SAVEQUERIES' => true ] );
		$job = fn ( string $code ) => $this->workflow( Runs::class )->dispatch( [ 'code' => "global \$wpdb; $code" ] );
		$ids = [ $job( "return [ 'seen' => $look ];" ) ];
		foreach ( [ "return [ 'seen' => $look ];", 'throw new Exception();' ] as $ending ) {
			$ids[] = $job( "$leave $ending" );
			$ids[] = $job( "return [ 'seen' => $look ];" );
		}

		$this->site->wp( 'queuety', 'flush' );

		[ $clean, $dirty, $after_return, , $after_throw ] = array_map( fn ( int $id ) => $this->state_of( $id )['seen'] ?? null, $ids );
		$this->assertNotSame( $clean, $dirty );
		$this->assertSame( [ $clean, $clean ], [ $after_return, $after_throw ] );
	}

	public function test_a_run_inside_a_request_leaves_the_requests_user_and_buffer_alone(): void {
		$this->workflow( Runs::class )->dispatch( [ 'code' => 'wp_set_current_user( 0 ); ob_start();' ] );

		$after = $this->fpm->evaluate(
			'wp_set_current_user( 1 ); ob_start(); echo "page"; return [ Queuety::worker()->flush(), get_current_user_id(), ob_get_clean() ];'
		);

		$this->assertSame( [ 1, 1, 'page' ], $after );
	}

	/**
	 * On a crowded machine its handler is too slow to share commits, and it takes ten times as long.
	 *
	 * @group alone
	 */
	public function test_memory_stays_level_over_50000_jobs_that_load_posts(): void {
		$this->site->define( [ 'SAVEQUERIES' => true ] );
		$first = 1000000;
		$posts = array_map( static fn ( int $id ) => "( $id, 'fixture', REPEAT( 'x', 2000 ) )", range( $first, $first + 9999 ) );
		$this->db->run( "SET sql_mode = ''", 'REPLACE wp_posts ( ID, post_type, post_content ) VALUES ' . implode( ',', $posts ) );
		$this->dispatch_many( 500, $this->workflow( ...array_fill( 0, 100, LoadsPost::class ) ), [ 'first_post' => $first, 'posts' => 10000 ] );

		$this->work();

		$this->await_completed( 500, 200 );
		$samples = array_column( Journal::data( 'memory' ), null, 'steps' );
		$this->assertArrayHasKey( 50000, $samples, 'One process must run them all.' );
		$this->assertLessThan( 1, $samples[50000]['php'] - $samples[5000]['php'] );
		$this->assertLessThan( 8, $samples[50000]['resident'] - $samples[5000]['resident'] );
	}

	private function seen_by_job( string $code ): mixed {
		$id = $this->workflow( Runs::class )->dispatch( [ 'code' => $code ] );
		$this->await_status( $id, 'completed' );
		return $this->state_of( $id )['seen'];
	}
}

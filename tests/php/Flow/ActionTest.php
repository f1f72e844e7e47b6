<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Queuety\Queuety;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class ActionTest extends TestCase {
	public function test_saving_a_post_in_a_web_request_dispatches_once_for_each_key(): void {
		$post = $this->fpm->evaluate(
			'Queuety::on_action(
				"save_post",
				workflow: "review",
				map: fn ( int $id, object $post, bool $update ) => [ "post" => $id, "title" => $post->post_title, "update" => $update ],
				when: fn ( int $id, object $post ) => "post" === $post->post_type,
				idempotency_key: fn ( int $id ) => "review:$id",
			);
			Queuety::register_workflow_template( Queuety::define_workflow( "review" )->then( Handlers\First::class ) );
			$post = wp_insert_post( [ "post_title" => "One" ] );
			wp_update_post( [ "ID" => $post, "post_title" => "Two" ] );
			$page = wp_insert_post( [ "post_title" => "Page", "post_type" => "page" ] );
			wp_delete_post( $post, true );
			wp_delete_post( $page, true );
			return $post;'
		);

		$this->flush();

		$this->assertSame( [ [ 'post' => $post, 'title' => 'One', 'update' => false ] ], Journal::data( 'First' ) );
	}

	public function test_without_a_map_the_payload_holds_the_accepted_arguments(): void {
		$order = $this->site->evaluate(
			'$workflow = Queuety::workflow( "inline" )->then( Handlers\First::class );
			Queuety::on_action( "sold", $workflow, priority: 20, accepted_args: 2 );
			Queuety::on_action( "sold", $workflow, idempotency_key: "time", priority: 5 );
			do_action( "sold", "a", "b", "c" );
			do_action( "sold", "d", "e", "f" );
			return array_keys( $GLOBALS["wp_filter"]["sold"]->callbacks );'
		);

		$this->flush();

		$this->assertSame( [ 5, 20 ], $order );
		$this->assertSame( [ [ 'a' ], [ 'a', 'b' ], [ 'd', 'e' ] ], array_column( Journal::data( 'First' ), 'hook_args' ) );
		$this->assertSame( 'sold', Journal::data( 'First' )[0]['trigger_hook'] );
	}

	public function test_a_payload_that_is_not_plain_data_is_refused(): void {
		$errors = $this->site->evaluate(
			'Queuety::on_action( "sold", Queuety::workflow( "inline" )->then( Handlers\First::class ), map: fn ( $payload ) => $payload );
			foreach ( [ [ "user" => get_userdata( 1 ) ], [ "_queue" => "other" ], "text" ] as $payload ) {
				try {
					do_action( "sold", $payload );
				} catch ( Exception $error ) {
					$errors[] = $error->getMessage();
				}
			}
			return $errors;'
		);

		$this->assertMatchesRegularExpression( '/objects.*\n.*_queue.*\n.*gave no array/', implode( "\n", $errors ) );
		$this->assertSame( 0, $this->count_workflows() );
	}

	public function test_it_needs_wordpress(): void {
		$this->assert_throws( RuntimeException::class, 'WordPress', static fn () => Queuety::on_action( 'sold', 'review' ) );
	}
}

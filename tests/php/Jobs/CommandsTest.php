<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\Task;

final class CommandsTest extends JobsTestCase {
	public function test_dispatch_list_and_inspect(): void {
		$said = $this->wp( 'dispatch', 'mailer', '--payload={"to":"é","x":1.0}', '--queue=mail', '--priority=2', '--delay=60' );
		Queuety::dispatch( Task::class );
		$this->flush();

		[ $row ] = $rows = $this->site->json( 'queuety', 'list', '--queue=mail', '--status=pending' );
		$job     = Queuety::find_job( $row['id'] );
		$this->assertSame( [ 1, 'mailer', [ 'to' => 'é', 'x' => 1.0 ], Priority::High ], [ count( $rows ), $row['handler'], $job->payload, $job->priority ] );
		$this->assertEqualsWithDelta( time() + 60, $job->available_at->getTimestamp(), 5 );
		$this->assertStringContainsString( "#$job->id", $said );
		$this->assertMatchesRegularExpression( '/mailer.*pending.*"to"/s', $this->wp( 'inspect', $job->id ) );
	}

	public function test_bury_retry_and_delete(): void {
		[ $a, $b ] = Queuety::batch( $this->tasks( 2 ) );
		$this->wp( 'bury', $a );
		Queuety::bury_job( $b );
		$this->assertSame( 2, $this->count_jobs( 'buried' ) );

		$this->wp( 'retry', $a );
		$this->assertStringContainsString( 'put back in their queues: 1.', $this->wp( 'retry-buried' ) );
		$this->wp( 'delete', $a );
		$this->flush();
		$this->assertSame( [ [ 2 ], null ], [ $this->runs(), Queuety::find_job( $a ) ] );
	}

	public function test_pause_and_resume(): void {
		$this->wp( 'pause', 'mail' );
		$this->assertTrue( Queuety::is_paused( 'mail' ) );
		$this->wp( 'resume', 'mail' );
		$this->assertFalse( Queuety::is_paused( 'mail' ) );
	}

	public function test_a_misspelt_queue_is_pointed_out(): void {
		Queuety::dispatch( 'h' )->on_queue( 'mail' );
		$warning = function ( string ...$command ): string {
			$process = $this->site->start( 'queuety', ...$command );
			$process->finish();
			return trim( $process->stderr() );
		};

		$this->assertSame( '', $warning( 'pause', ' Mail' ) );
		$this->assertSame( "Warning: Queue 'mial' was not paused.", $warning( 'resume', 'mial' ) );
		$this->assertStringContainsString( "'mial' has no jobs and no workers", $warning( 'pause', 'mial' ) );
	}

	public function test_purge_and_log_purge(): void {
		[ $old, $new ] = Queuety::batch( $this->tasks( 2 ) );
		$this->flush();
		$this->db->run(
			"UPDATE {jobs} SET created_at = created_at - INTERVAL 3 DAY, completed_at = completed_at - INTERVAL 3 DAY WHERE id = $old",
			"UPDATE {logs} SET created_at = created_at - INTERVAL 3 DAY WHERE job_id = $old"
		);

		$this->assertStringContainsString( 'completed jobs deleted: 1.', $this->wp( 'purge', '--older-than=2' ) );
		$this->wp( 'log', 'purge', '--older-than=2' );
		$this->assertSame( [ $new ], $this->db->column( 'SELECT id FROM {jobs}' ) );
		$this->assertSame( [ $new ], $this->db->column( 'SELECT DISTINCT job_id FROM {logs}' ) );
	}

	public function test_discover(): void {
		$said = $this->wp( 'discover', __DIR__ . '/Handlers/Found', __NAMESPACE__ . '\Handlers\Found', '--register' );
		foreach ( [ 'Mailer\W+handler\W+send_mail', 'Nameless\W+handler\W+none', 'Resizer\W+handler\W+resize', 'known to this process: 2\.' ] as $line ) {
			$this->assertMatchesRegularExpression( "/$line/", $said );
		}
	}

	public function test_schedules_of_one_handler_are_added_listed_and_removed_by_name(): void {
		$this->wp( 'schedule', 'add', 'a', '--every=1 hour' );
		$this->wp( 'schedule', 'add', 'a', '--every=1 day', '--name=shop-2' );
		$names = fn () => array_column( $this->site->json( 'queuety', 'schedule', 'list' ), 'Name' );
		$this->assertSame( [ '', 'shop-2' ], $names() );

		$this->assert_command_fails( "no schedule named 'shop-3'", $this->site->start( 'queuety', 'schedule', 'remove', 'a', '--name=shop-3' ) );
		$this->wp( 'schedule', 'remove', 'a', '--name=shop-2' );
		$this->assertSame( [ '' ], $names() );
	}

	public function test_schedule_add_list_run_and_remove(): void {
		$this->wp( 'schedule', 'add', 'a', '--every=1 hour', '--payload={"n":1}', '--queue=q' );
		$this->wp( 'schedule', 'add', 'b', '--cron=0 3 * * *' );
		$rows = array_map( static fn ( array $row ) => array_slice( array_values( $row ), 1, 4 ), $this->site->json( 'queuety', 'schedule', 'list' ) );
		$this->assertSame( [ [ 'a', '1 hour', 'interval', 'q' ], [ 'b', '0 3 * * *', 'cron', 'default' ] ], $rows );

		$this->wp( 'schedule', 'remove', 'b' );
		$this->db->run( 'UPDATE {schedules} SET next_run = UTC_TIMESTAMP() - INTERVAL 1 SECOND' );
		$this->wp( 'schedule', 'run' );
		$this->assertSame( [ [ 'handler' => 'a', 'queue' => 'q' ] ], $this->db->rows( 'SELECT handler, queue FROM {jobs}' ) );
	}

	public function test_bad_input_names_its_cause_and_stores_nothing(): void {
		$commands = [
			[ 'JSON', 'dispatch', 'h', '--payload={' ],
			[ 'priority', 'dispatch', 'h', '--priority=9' ],
			[ 'queue', 'dispatch', 'h', '--queue=' . str_repeat( 'q', 100 ) ],
			[ 'delay must be a whole number, but', 'dispatch', 'h', '--delay=5m' ],
			[ 'status', 'list', '--status=asleep' ],
			[ '999', 'inspect', 999 ],
			[ '999', 'retry', 999 ],
			[ '999', 'bury', 999 ],
			[ '999', 'delete', 999 ],
			[ 'nowhere', 'discover', '/nowhere', 'Space' ],
			[ 'older-than', 'log', 'purge' ],
			[ 'every', 'schedule', 'add', 'h' ],
			[ 'cron', 'schedule', 'add', 'h', '--cron=soon' ],
			[ 'JSON', 'schedule', 'add', 'h', '--every=1 hour', '--payload={' ],
			[ 'unknown', 'schedule', 'remove', 'unknown' ],
		];
		foreach ( $commands as $command ) {
			$this->assert_command_fails( array_shift( $command ), $this->site->start( 'queuety', ...$command ) );
		}
		$this->assertSame( [ 0, [] ], [ $this->stored_jobs(), Queuety::scheduler()->list() ] );
	}

	private function wp( string|int ...$arguments ): string {
		return $this->site->wp( 'queuety', ...$arguments );
	}
}

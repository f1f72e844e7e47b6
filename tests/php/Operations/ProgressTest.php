<?php

declare(strict_types=1);

namespace QueuetyTests\Operations;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Sleeps;
use QueuetyTests\Support\TestCase;
use QueuetyTests\Support\Wait;

final class ProgressTest extends TestCase {
	public function test_work_prints_a_line_for_each_failure_and_a_summary(): void {
		$this->workflow( RetriesAtOnce::class )->max_attempts( 2 )->dispatch( [ 'message' => 'one%0Atwo%1B[2J' ] );
		$this->workflow( First::class )->dispatch();
		$this->workflow()->delay( hours: 1 )->must_complete_within( seconds: 1 )->dispatch();

		$work = $this->work();
		Wait::until( static fn () => str_contains( $work->stderr(), 'jobs/s' ) && str_contains( $work->stderr(), 'Deadline' ), 'a summary' );

		$job = 'Job #1 (' . RetriesAtOnce::class . ') of workflow #1 failed on attempt';
		$this->assertSame( 1, substr_count( $work->stderr(), "$job 1 and will be retried: one two [2J\n" ) );
		$this->assertSame( 1, substr_count( $work->stderr(), "$job 2 and is buried: one two [2J\n" ) );
		$this->assertStringContainsString( "Workflow #3 (test) failed: Deadline exceeded\n", $work->stderr() );
		$this->assertStringContainsString( '1 jobs completed and 2 attempts failed', $work->stderr() );
		$this->assertSame( "Taking jobs from 'default'. Stop with Ctrl+C or SIGTERM.\nSuccess: No longer taking jobs.\n", $work->signal( SIGTERM )->finish() );
	}

	public function test_flush_shows_progress_on_stderr_unless_it_is_quiet(): void {
		$this->dispatch_many( 2, $this->workflow( Sleeps::class ), [ 'seconds' => 0.6 ] );
		$flush = $this->site->start( 'queuety', 'flush' );
		$this->assertSame( "Success: Jobs run: 2.\n", $flush->finish() );
		$this->assertMatchesRegularExpression( '/[12] jobs completed/', $flush->stderr() );

		$this->workflow( RetriesAtOnce::class )->dispatch();
		$quiet = $this->site->start( 'queuety', 'flush', '--quiet' );
		$this->assertSame( [ '', '', 1 ], [ $quiet->finish(), $quiet->stderr(), $this->count_jobs( 'buried' ) ] );
	}

	/** @dataProvider long_commands */
	public function test_a_command_that_takes_long_shows_progress( array $command, string $table, string $progress, string $result ): void {
		Queuety::dispatch( Chore::class )->id();
		Queuety::dispatch( Chore::class, [ 'fails' => true ] )->max_attempts( 1 )->id();
		$this->flush();
		$this->db->run( 'BEGIN', "SELECT id FROM $table FOR UPDATE" );

		$process = $this->site->start( 'queuety', ...$command );
		$blocked = 'SELECT 1 FROM information_schema.processlist WHERE time >= 1 AND id <> CONNECTION_ID() AND info LIKE ?';
		Wait::until( fn () => $this->db->value( $blocked, "%{$this->db->prefix}%" ), 'the command to wait for a second' );
		usleep( 1_000_000 );
		$this->db->run( 'COMMIT' );

		$this->assertSame( "Success: $result\n", $process->finish() );
		$this->assertStringContainsString( $progress, $process->stderr() );
	}

	public static function long_commands(): array {
		return [
			[ [ 'purge', '--older-than=0' ], '{jobs}', '1 jobs purged so far', 'Old completed jobs deleted: 1.' ],
			[ [ 'retry-buried' ], '{jobs}', '1 jobs retried so far', 'Buried jobs put back in their queues: 1.' ],
			[ [ 'log', 'purge', '--older-than=0' ], '{logs}', '2 log entries purged so far', 'Log entries deleted: 2. The last 0 days are kept.' ],
		];
	}
}

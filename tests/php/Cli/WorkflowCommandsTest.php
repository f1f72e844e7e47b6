<?php

declare(strict_types=1);

namespace QueuetyTests\Cli;

use Queuety\Queuety;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Journal;
use QueuetyTests\Support\TestCase;

final class WorkflowCommandsTest extends TestCase {
	public function test_status_shows_progress_state_and_error(): void {
		$id = Queuety::workflow( 'import' )->then( First::class )->then( Throws::class )->max_attempts( 1 )->dispatch( [ '_secret' => 1 ] );
		$this->flush();

		$text = $this->site->wp( 'queuety', 'workflow', 'status', $id );
		$this->assertStringMatchesFormat( "Workflow: import (#$id)\nStatus:   failed\nStep:     1/2%A\"first\": true%A", $text );
		$this->assertStringContainsString( 'boom', $text );
		$this->assertStringNotContainsString( '_secret', $text );
		$this->assertStringContainsString( '"failed"', json_encode( $this->site->json( 'queuety', 'workflow', 'status', $id ) ) );
	}

	public function test_list_shows_the_newest_first_and_filters(): void {
		$done    = $this->workflow( First::class )->dispatch();
		$waiting = $this->workflow( First::class )->wait_for_signal( 'go' )->then( Second::class )->dispatch();
		$this->flush();
		$list = fn ( string ...$options ) => $this->site->json( 'queuety', 'workflow', 'list', ...$options );

		$rows = $list();
		$this->assertSame( [ $waiting, $done ], array_column( $rows, 'ID' ) );
		$this->assertSame(
			[
				'ID'       => $waiting,
				'Name'     => 'test',
				'Version'  => '-',
				'Hash'     => substr( Queuety::workflow_status( $waiting )->definition_hash, 0, 12 ),
				'Status'   => 'waiting_for_signal',
				'Step'     => '1/3',
				'StepName' => 'wait_for_go',
				'WaitMode' => 'all',
				'Waiting'  => 'signal:go',
			],
			$rows[0]
		);
		$this->assertSame( [ $done ], array_column( $list( '--status=completed' ), 'ID' ) );
		$this->assertSame( [ $waiting ], array_column( $list( '--limit=1' ), 'ID' ) );
	}

	public function test_retry_pause_resume_and_cancel_change_the_workflow(): void {
		$id = $this->workflow( Throws::class )->max_attempts( 1 )->on_cancel( Alert::class )->dispatch();
		$this->flush();

		$commands = [
			'retry'  => [ 'goes on from the step that failed', 'running' ],
			'pause'  => [ 'starts no further step until you resume it', 'paused' ],
			'resume' => [ 'goes on from where it was paused', 'running' ],
			'cancel' => [ 'has ended as cancelled, and runs no further step', 'cancelled' ],
		];
		foreach ( $commands as $command => [ $message, $status ] ) {
			$this->assertSame( "Success: Workflow #$id $message.\n", $this->site->wp( 'queuety', 'workflow', $command, $id ) );
			$this->assert_status( $status, $id );
		}
		$this->assertCount( 1, Journal::calls( 'Alert' ) );
	}

	public function test_a_wrong_state_is_an_error(): void {
		$id = $this->workflow( First::class )->dispatch();
		$this->flush();

		foreach ( [ 'retry', 'pause', 'resume', 'cancel' ] as $command ) {
			$this->assert_command_fails( 'completed', $this->site->start( 'queuety', 'workflow', $command, $id ) );
		}
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Machines;

use Queuety\Enums\StateMachineStatus;
use Queuety\Queuety;
use Queuety\StateMachineBuilder;
use QueuetyTests\History\HistoryTestCase;
use QueuetyTests\Machines\Handlers\IsApproved;
use QueuetyTests\Machines\Handlers\Plans;

abstract class MachineTestCase extends HistoryTestCase {
	protected function session(): StateMachineBuilder {
		return Queuety::machine( 'session' )
			->state( 'idle' )->on( 'ask', 'planning', name: 'begin' )
			->state( 'planning' )->action( Plans::class )->on( 'planned', 'review' )
			->state( 'review' )->on( 'approve', 'done', IsApproved::class )->on( 'again', 'planning' )->on( 'refuse', 'refused' )->on( 'drop', 'dropped' )
			->state( 'done', StateMachineStatus::Completed )
			->state( 'refused', StateMachineStatus::Failed )
			->state( 'dropped', StateMachineStatus::Cancelled );
	}

	/** Starts a session and asks it, so that its action is queued. */
	protected function asked( array $state = [], ?StateMachineBuilder $machine = null ): int {
		$id = ( $machine ?? $this->session() )->dispatch( $state );
		Queuety::machine_event( $id, 'ask' );
		return $id;
	}

	protected function in_review(): int {
		$id = $this->asked();
		$this->flush();
		return $id;
	}

	protected function assert_at( string $state, string $status, int $id ): void {
		$machine = Queuety::machine_status( $id );
		$this->assertSame( [ $state, $status ], [ $machine->current_state, $machine->status->value ], (string) $machine->error_message );
	}
}

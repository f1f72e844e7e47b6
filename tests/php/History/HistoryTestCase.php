<?php

declare(strict_types=1);

namespace QueuetyTests\History;

use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Support\TestCase;

abstract class HistoryTestCase extends TestCase {
	/** Dispatches a workflow, runs it as far as it goes, and returns its id. */
	protected function play( WorkflowBuilder $workflow, array $state = [] ): int {
		$id = $workflow->dispatch( $state );
		$this->flush();
		return $id;
	}

	/** The whole timeline, or its events of one kind. */
	protected function events( int $id, ?string $event = null ): array {
		$rows = Queuety::workflow_timeline( $id, null );
		return array_values( array_filter( $rows, static fn ( array $row ) => null === $event || $row['event'] === $event ) );
	}

	/** The timeline as `<step index> <event>`. */
	protected function outline( int $id ): array {
		return array_map( static fn ( array $row ) => "{$row['step_index']} {$row['event']}", $this->events( $id ) );
	}

	/** @param string $keys Those that Queuety 0.22 returns, with spaces between them. */
	protected function assert_has_keys( string $keys, array $row ): void {
		$this->assertSame( [], array_values( array_diff( preg_split( '/\s+/', $keys ), array_keys( $row ) ) ), 'These keys are missing.' );
	}

	protected function assert_includes( array $expected, array $row ): void {
		$this->assertSame( $expected, array_intersect_key( array_replace( array_fill_keys( array_keys( $expected ), '(missing)' ), $row ), $expected ) );
	}
}

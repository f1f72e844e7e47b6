<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Stopwatch;
use QueuetyBench\Trials;

/** Reading a workflow and its past. */
final class History extends Trials {
	protected const SIZES = [
		'steps'     => [ 5, 1000 ],
		'state'     => [ 100, 500_000, true ],
		'listing'   => [ 50, 5000 ],
		'artifact'  => [ 100, 1_000_000, true ],
		'artifacts' => [ 5, 1000, true ],
	];

	protected function steps( Stopwatch $watch ): void {
		$this->read( $watch, 'steps', $watch->size, [] );
	}

	protected function state( Stopwatch $watch ): void {
		$this->read( $watch, 'bytes', 5, [ 'rows' => array_fill( 0, intdiv( $watch->size, 50 ), [ 'sku' => 'tea-0042', 'note' => 'Loose leaf, 250 g' ] ) ] );
	}

	private function read( Stopwatch $watch, string $by, int $steps, array $state ): void {
		[ $id ] = self::start( self::counting( $steps ), 1, $state );
		self::expect( [ $id ], 'completed', $steps );
		$count = static fn ( array $events ): int => end( $events )['state_after']['count'];
		$done  = static fn ( array $lines ): int => array_count_values( array_column( $lines, 'event' ) )['completed'];
		$reads = [
			'workflow_status()'        => [ static fn () => Queuety::workflow_status( $id )->state['count'], $steps ],
			'workflow_timeline()'      => [ static fn () => $count( Queuety::workflow_timeline( $id ) ), min( $steps, 50 ) ],
			'  its last page'          => [ static fn () => $count( Queuety::workflow_timeline( $id, 4, 2 * $steps - 4 ) ), $steps ],
			'workflow_state_at()'      => [ static fn () => Queuety::workflow_state_at( $id, $steps - 2 )['count'], $steps - 1 ],
			'workflow_trace()'         => [ static fn () => $count( Queuety::workflow_trace( $id )['events'] ), $steps ],
			'logger()->for_workflow()' => [ static fn () => $done( Queuety::logger()->for_workflow( $id ) ), $steps ],
		];
		foreach ( $reads as $work => [ $read, $expected ] ) {
			Check::same( $expected, $watch->again( "$work, by $by", $read ), $work );
		}

		$export = $watch->again( "export_workflow(), by $by", static fn (): array => Queuety::export_workflow( $id ) );
		$copy   = $watch->again( "replay_workflow(), by $by", static fn (): int => Queuety::replay_workflow( $export ), 11 );
		self::expect( [ $copy ], 'completed', $steps );
		$watch->again( "rewind_workflow(), by $by", static fn () => Queuety::rewind_workflow( $id, $steps - 3 ), 1 );
		Check::same( $steps - 2, Queuety::workflow_status( $id )->state['count'], 'rewound state' );
		$fork = $watch->again( "fork_workflow(), by $by", static fn (): int => Queuety::fork_workflow( $id ), 11 );
		self::expect( [ $id, $fork ], 'completed', $steps );
	}

	protected function listing( Stopwatch $watch ): void {
		$ids = self::start( self::counting( 0 )->wait_for_signal( 'go' ), $watch->size );
		self::expect( $ids, 'waiting_for_signal', 0 );
		$found = $watch->again( 'list_workflows(), all waiting', static fn (): array => Queuety::list_workflows( 'waiting_for_signal', $watch->size ) );
		Check::same( array_reverse( $ids ), array_column( $found, 'workflow_id' ), 'list' );
	}

	protected function artifact( Stopwatch $watch ): void {
		[ $id ]  = self::start( self::counting( 1 ), 1 );
		$content = [ 'lines' => array_fill( 0, intdiv( $watch->size, 50 ), str_repeat( 'Loose tea. ', 4 ) ) ];
		$watch->again( 'put_artifact(), by bytes', static fn () => Queuety::put_artifact( $id, uniqid(), $content ), 201 );
		$key   = Queuety::workflow_artifacts( $id )[0]['key'];
		$found = $watch->again( 'workflow_artifact(), by bytes', static fn () => Queuety::workflow_artifact( $id, $key ) );
		Check::same( $content, $found['content'], 'artifact' );
		self::expect( [ $id ], 'completed', 1 );
	}

	protected function artifacts( Stopwatch $watch ): void {
		[ $id ] = self::start( self::counting( 1 ), 1 );
		array_map( static fn ( int $n ) => Queuety::put_artifact( $id, "part-$n", [ $n ] ), range( 1, $watch->size ) );
		Check::same( $watch->size, count( $watch->again( 'workflow_artifacts()', static fn () => Queuety::workflow_artifacts( $id, true ) ) ), 'number' );
		$watch->each( 'delete_workflow_artifact()', range( 1, 5 ), static fn ( int $n ) => Queuety::delete_workflow_artifact( $id, "part-$n" ) );
		Check::same( $watch->size - 5, count( Queuety::workflow_artifacts( $id ) ), 'number left' );
		self::expect( [ $id ], 'completed', 1 );
	}
}

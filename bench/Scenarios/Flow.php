<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Steps\CountingStep;
use QueuetyBench\Steps\EmptyStep;
use QueuetyBench\Steps\FailingStep;
use QueuetyBench\Steps\Stream;
use QueuetyBench\Steps\Tally;
use QueuetyBench\Steps\Undo;
use QueuetyBench\Stopwatch;
use QueuetyBench\Trials;

/** The kinds of step. Each rate should be level from the small size to the large. */
final class Flow extends Trials {
	protected const SIZES = [
		'parallel'     => [ 50, 5000 ],
		'children'     => [ 30, 3000 ],
		'started'      => [ 30, 3000 ],
		'repeat'       => [ 50, 3000 ],
		'compensation' => [ 30, 1000 ],
		'streaming'    => [ 300, 5000 ],
	];

	protected function parallel( Stopwatch $watch ): void {
		$ids = self::start( self::counting( 0 )->parallel( array_fill( 0, $watch->size, EmptyStep::class ) )->then( CountingStep::class ), 1 );
		$watch->drain( 'Branches of one parallel()' );
		self::expect( $ids, 'completed', 1 );
		$events = array_column( Queuety::logger()->for_workflow( $ids[0] ), 'event' );
		Check::same( $watch->size + 1, array_count_values( $events )['completed'], 'number of results' );
	}

	protected function children( Stopwatch $watch ): void {
		$ids = self::start( self::counting( 1 )->run_workflow( 'child', self::counting( 1 ) ), $watch->size );
		$watch->drain( 'Workflows with a run_workflow()' );
		self::expect( $ids, 'completed', 2 );
	}

	protected function started( Stopwatch $watch ): void {
		$parent = self::counting( 0 )->start_workflows( 'items', self::counting( 1 ), inherit_state: false );
		$items  = array_map( static fn ( int $n ): array => [ 'count' => $n ], range( 1, $watch->size ) );
		$ids    = self::start( $parent->wait_for_workflows( 'started_workflow_ids', result_key: 'results' ), 1, [ 'items' => $items ] );
		$watch->drain( 'Children started and waited for' );
		self::expect( $ids, 'completed', 0 );
		Check::same( range( 2, $watch->size + 1 ), array_column( Queuety::workflow_status( $ids[0] )->state['results'], 'count' ), 'results' );
	}

	protected function repeat( Stopwatch $watch ): void {
		$ids = self::start( self::counting( 1 )->repeat_until( 'count_0', 'count', $watch->size, max_iterations: $watch->size ), 1 );
		$watch->drain( 'Rounds of one repeat_until()' );
		self::expect( $ids, 'completed', $watch->size );
	}

	protected function compensation( Stopwatch $watch ): void {
		$workflow = self::counting( 0 )->compensate_on_failure()->max_attempts( 1 );
		for ( $step = 0; $step < $watch->size; $step++ ) {
			$workflow->then( CountingStep::class )->compensate_with( Undo::class );
		}
		$ids = self::start( $workflow->then( FailingStep::class ), 1 );
		$watch->drain( 'Steps done and compensated' );
		self::expect( $ids, 'failed', $watch->size );
		Check::same( range( $watch->size, 1 ), Tally::take(), 'compensations' );
	}

	protected function streaming( Stopwatch $watch ): void {
		$ids = self::start( self::counting( 0 )->then( Stream::class ), 1, [ 'chunks' => $watch->size ] );
		$watch->drain( 'Chunks of one stream' );
		self::expect( $ids, 'completed', $watch->size );
	}
}

<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Closure;
use Queuety\Enums\ForEachMode;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use QueuetyTests\Flow\Handlers\UndoFirst;
use QueuetyTests\Flow\Handlers\UndoSecond;
use QueuetyTests\Flow\Handlers\Work;
use QueuetyTests\Handlers\Counts;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Support\Journal;

/** One kind of step, set between `Counts` and `Second`, so that a scenario can be played on every kind. */
final class StepKind {
	public const PAYLOAD = [ 'items' => [ 1, 2, 3 ], 'one' => [ 1 ] ];

	/**
	 * @param int         $calls   How often one visit calls `Work`.
	 * @param string|null $signal  What it waits for.
	 * @param bool        $detached Its work is done by workflows that outlive it.
	 * @param int         $spare   How many of its items are left over when it settles. Its results are under `each`.
	 */
	private function __construct(
		private readonly Closure $add,
		public readonly int $calls,
		public readonly ?string $signal = null,
		public readonly bool $detached = false,
		public readonly int $spare = 0
	) {}

	/** @return array<string, self> */
	public static function all(): array {
		$work = Work::class;
		return [
			'then'          => new self( static fn ( $flow ) => $flow->then( $work ), 1 ),
			'parallel'      => new self( static fn ( $flow ) => $flow->parallel( [ $work, $work, $work ] ), 3 ),
			'for_each'      => new self( static fn ( $flow ) => $flow->for_each( 'items', $work ), 3 ),
			'reducer'       => new self( static fn ( $flow ) => $flow->for_each( 'items', $work, reducer_class: $work ), 4 ),
			'first_success' => new self( static fn ( $flow ) => $flow->for_each( 'one', $work, mode: ForEachMode::FirstSuccess ), 1 ),
			'quorum'        => new self( static fn ( $flow ) => $flow->for_each( 'items', $work, mode: ForEachMode::Quorum, quorum: 3 ), 3 ),
			'early_first'   => new self( static fn ( $flow ) => $flow->for_each( 'items', $work, 'each', ForEachMode::FirstSuccess ), 1, spare: 2 ),
			'early_quorum'  => new self( static fn ( $flow ) => $flow->for_each( 'items', $work, 'each', ForEachMode::Quorum, 2 ), 2, spare: 1 ),
			'condition'     => new self( static fn ( $flow ) => $flow->repeat_until( 'top', condition_class: $work ), 1 ),
			'delay'         => new self( static fn ( $flow ) => $flow->delay( 0 ), 0 ),
			'child'         => new self( static fn ( $flow, $child ) => $flow->run_workflow( 'child', $child->then( $work ) ), 2 ),
			'group'         => new self( static fn ( $flow, $child ) => $flow->start_agents( 'items', $child )->wait_for_agent_group(), 3, detached: true ),
			'signal'        => new self( static fn ( $flow ) => $flow->wait_for_signal( 'go' ), 0, 'go' ),
			'decision'      => new self( static fn ( $flow ) => $flow->wait_for_decision(), 0, 'rejected' ),
		];
	}

	public function workflow( string $queue = 'default' ): WorkflowBuilder {
		$start = static fn ( string $name ) => Queuety::workflow( $name )->on_queue( $queue )->max_attempts( 1 );
		$flow  = $start( 'test' )->then( Counts::class, 'top' )->compensate_with( UndoFirst::class );
		return ( $this->add )( $flow, $start( 'child' )->then( Work::class ) )->compensate_with( UndoSecond::class )->then( Second::class );
	}

	public function looped(): WorkflowBuilder {
		return $this->workflow()->repeat_until( 'top', 'count', 3 );
	}

	/** The calls that so many rounds must make, each with the round that its state showed. */
	public function trace( int $rounds = 1 ): array {
		$round = fn ( int $round ) => [ 'Counts ' . ( $round - 1 ), ...array_fill( 0, $this->calls, "Work $round" ), "Second $round" ];
		return array_merge( ...array_map( $round, range( 1, $rounds ) ) );
	}

	/** Each result of a kind that settles early, as `<item> of round <n>`. */
	public static function results( array $state ): array {
		return array_map( static fn ( array $result ) => "{$result['item']} of round {$result['output']['worked']}", $state['each']['results'] );
	}

	/** The calls that were made, by the `run` in their state. */
	public static function traces(): array {
		$traces = [];
		foreach ( Journal::calls() as $call ) {
			$traces[ $call->data['run'] ?? 0 ][] = "$call->name " . ( $call->data['count'] ?? 0 );
		}
		return $traces;
	}
}

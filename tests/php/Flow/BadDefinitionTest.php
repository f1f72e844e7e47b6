<?php

declare(strict_types=1);

namespace QueuetyTests\Flow;

use Closure;
use InvalidArgumentException;
use Queuety\Enums\ForEachMode;
use Queuety\Enums\WaitMode;
use Queuety\Queuety;
use QueuetyTests\Flow\Handlers\Item;
use QueuetyTests\Flow\Handlers\Undo;
use QueuetyTests\Flow\Handlers\Work;
use QueuetyTests\Handlers\Alert;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\Returns;
use QueuetyTests\Support\TestCase;
use RuntimeException;

final class BadDefinitionTest extends TestCase {
	public static function known_when_built(): array {
		[ $invalid, $refused ] = [ InvalidArgumentException::class, RuntimeException::class ];
		return [
			'unknown repeat target' => [ $refused, 'nowhere', static fn ( $flow ) => $flow->repeat_while( 'nowhere', 'more' ) ],
			'no condition'          => [ $refused, 'condition', static fn ( $flow ) => $flow->repeat_while( 'top' ) ],
			'two conditions'        => [ $refused, 'condition', static fn ( $flow ) => $flow->repeat_until( 'top', 'more', condition_class: Work::class ) ],
			'no iterations'         => [ $refused, 'max_iterations', static fn ( $flow ) => $flow->repeat_until( 'top', 'more', max_iterations: 0 ) ],
			'unknown go_to'         => [ $invalid, 'nowhere', static fn ( $flow ) => $flow->wait_for_input()->or_time_out( 1, go_to: 'nowhere' ) ],
			'time-out of no wait'   => [ $refused, 'follow a wait', static fn ( $flow ) => $flow->or_time_out( 1 ) ],
			'time-out of zero'      => [ $invalid, 'zero', static fn ( $flow ) => $flow->wait_for_input()->or_time_out() ],
			'quorum above count'    => [ $invalid, 'quorum', static fn ( $flow ) => $flow->wait_for_workflows( [ 1, 2 ], WaitMode::Quorum, quorum: 3 ) ],
			'no quorum'             => [ $refused, 'quorum', static fn ( $flow ) => $flow->for_each( 'items', Item::class, mode: ForEachMode::Quorum ) ],
			'quorum of signals'     => [ $refused, 'quorum', static fn ( $flow ) => $flow->wait_for_signals( [ 'a', 'b' ], WaitMode::Quorum ) ],
			'no signals'            => [ $refused, 'signals to wait for is empty', static fn ( $flow ) => $flow->wait_for_signals( [] ) ],
			'one-sided decision'    => [ $refused, 'different', static fn ( $flow ) => $flow->wait_for_decision( 'yes', 'yes' ) ],
			'no workflows'          => [ $refused, 'workflow id', static fn ( $flow ) => $flow->wait_for_workflows( [] ) ],
			'unknown group'         => [ $invalid, 'crew', static fn ( $flow ) => $flow->wait_for_workflow_group( 'crew' ) ],
			'no branches'           => [ $invalid, 'handler', static fn ( $flow ) => $flow->parallel( [] ) ],
			'branch not a class'    => [ $invalid, 'class names', static fn ( $flow ) => $flow->parallel( [ [ First::class ] ] ) ],
			'reserved result key'   => [ $invalid, 'reserved', static fn ( $flow ) => $flow->for_each( 'items', Item::class, '_results' ) ],
			'empty child'           => [ $refused, 'inner. has no steps', static fn ( $flow ) => $flow->run_workflow( 'inner', Queuety::workflow( 'inner' ) ) ],
			'nothing to undo'       => [ $refused, 'follow', static fn () => Queuety::workflow( 'test' )->compensate_with( Undo::class ) ],
			'warning of nothing'    => [ $invalid, 'needs a deadline', static fn ( $flow ) => $flow->warn_before_deadline( Alert::class, 1 ) ],
			'budget of zero'        => [ $invalid, 'budget of 0', static fn ( $flow ) => $flow->max_transitions( 0 ) ],
			'nested too deep'       => [ $invalid, 'deep', static fn ( $flow ) => array_map( fn () => $flow->run_workflow( 'a', $flow ), range( 1, 16 ) ) ],
		];
	}

	/** @dataProvider known_when_built */
	public function test_what_can_be_known_is_refused_and_stores_nothing( string $class, string $cause, Closure $build ): void {
		$this->assert_throws( $class, $cause, fn () => $build( $this->workflow()->then( First::class, 'top' ) )->dispatch() );
		$this->assertSame( 0, $this->count_workflows() );
	}

	public function test_a_serialized_definition_is_checked_like_a_built_one(): void {
		$with = static fn ( array $step ) => static fn () => Queuety::dispatch_workflow_definition( [ 'name' => 'test', 'steps' => [ $step ] ] );

		$this->assert_throws( InvalidArgumentException::class, 'teleport', $with( [ 'type' => 'teleport' ] ) );
		$this->assert_throws( InvalidArgumentException::class, 'class', $with( [ 'type' => 'single' ] ) );
		$repeat = [ 'type' => 'repeat', 'repeat_mode' => 'while', 'target_step' => 'nowhere', 'state_key' => 'more' ];
		$this->assert_throws( RuntimeException::class, 'nowhere', $with( $repeat ) );
		$this->assertSame( 0, $this->count_workflows() );
	}

	public function test_what_shows_only_at_run_time_fails_the_workflow_and_names_the_step(): void {
		$child = $this->workflow( First::class );
		$cases = [
			'nowhere' => $this->workflow()->then( Returns::class, 'culprit' ),
			'list'    => $this->workflow()->for_each( 'text', Item::class, name: 'culprit' ),
			'items\.' => $this->workflow()->start_workflows( 'text', $child, name: 'culprit' ),
			'quorum'  => $this->workflow()->for_each( 'items', Item::class, mode: ForEachMode::Quorum, quorum: 3, name: 'culprit' ),
			'above'   => $this->workflow()->start_agents( 'items', $child )->wait_for_agent_group( mode: WaitMode::Quorum, quorum: 3, name: 'culprit' ),
			' id '    => $this->workflow()->wait_for_workflows( 'text', name: 'culprit' ),
		];

		foreach ( $cases as $cause => $workflow ) {
			$id = $workflow->dispatch( [ 'output' => [ '_next_step' => 'nowhere' ], 'text' => 'a,b', 'items' => [ 1, 2 ] ] );
			$this->flush();

			$this->assert_status( 'failed', $id );
			$this->assertMatchesRegularExpression( "/culprit.*$cause/", $this->error_of( $id ) );
		}
	}

	/**
	 * @testWith [1]
	 *           [3]
	 */
	public function test_a_cycle_of_waits_fails_every_workflow_in_it( int $length ): void {
		$ids = $this->dispatch_many( $length, $this->workflow()->wait_for_signal( 'go' )->wait_for_workflow( 'other', name: 'culprit' ) );

		foreach ( $ids as $index => $id ) {
			Queuety::signal( $id, 'go', [ 'other' => $ids[ ( $index + 1 ) % $length ] ] );
		}

		$this->assertSame( $length, $this->count_workflows( 'failed' ) );
		$this->assertMatchesRegularExpression( '/culprit.*cycle/', $this->error_of( end( $ids ) ) );
	}

	/**
	 * @testWith ["completes", "completed"]
	 *           ["is cancelled", "failed"]
	 *           ["waits for them", "failed"]
	 */
	public function test_a_cycle_of_waits_for_any_lasts_as_long_as_its_way_out( string $way_out, string $status ): void {
		$any = $this->workflow()->wait_for_signal( 'go' )->wait_for_workflows( 'others', WaitMode::Any );
		[ $one, $two, $three ] = $this->dispatch_many( 3, $any );
		$done                  = $this->workflow( First::class )->dispatch();
		$this->flush();
		Queuety::signal( $one, 'go', [ 'others' => [ $two, $three ] ] );
		Queuety::signal( $two, 'go', [ 'others' => [ $one ] ] );
		$this->assertSame( 2, $this->count_workflows( 'waiting_for_workflows' ) );

		match ( $way_out ) {
			'completes'      => Queuety::signal( $three, 'go', [ 'others' => [ $done ] ] ),
			'is cancelled'   => Queuety::cancel_workflow( $three ),
			'waits for them' => Queuety::signal( $three, 'go', [ 'others' => [ $one, $two ] ] ),
		};

		$this->assertSame( [ $status, $status ], [ $this->status_of( $one ), $this->status_of( $two ) ] );
		$this->assertSame( 0, $this->count_workflows( 'waiting%' ) );
	}

	public function test_a_child_that_waits_for_its_parent_fails_both(): void {
		$child = $this->workflow()->wait_for_workflow( 'parent', name: 'culprit' );
		$id    = $this->workflow()->wait_for_signal( 'go' )->run_workflow( 'inner', $child )->dispatch();

		Queuety::signal( $id, 'go', [ 'parent' => $id ] );

		$this->assertMatchesRegularExpression( '/cycle/', (string) $this->error_of( $id ) );
		$this->assertSame( 0, $this->count_workflows( 'waiting%' ) + $this->count_workflows( 'running' ) );
	}
}

<?php

declare(strict_types=1);

namespace Queuety;

/** Describes a workflow, step by step. Durations add up their parts. */
final class WorkflowBuilder {
	private function __construct() {}

	/** Adds a step that calls `handle( array $state ): array` on a new object of this class. */
	public function then( string $handler_class, ?string $name = null ): self {}

	/** Adds a pause, which counts towards the deadline. */
	public function delay( int $seconds = 0, int $minutes = 0, int $hours = 0, int $days = 0 ): self {}

	/**
	 * Adds steps that may run at the same time, and waits for all of them.
	 *
	 * @param list<string> $handler_classes
	 */
	public function parallel( array $handler_classes ): self {}

	/** Adds a job for each item under a key of the state. */
	public function for_each(
		string $items_key,
		string $handler_class,
		?string $result_key = null,
		Enums\ForEachMode $mode = Enums\ForEachMode::All,
		?int $quorum = null,
		?string $reducer_class = null,
		?string $name = null
	): self {}

	/** Jumps back to an earlier step while a key is `$expected`, or a condition class matches. */
	public function repeat_while(
		string $target_step,
		?string $state_key = null,
		mixed $expected = true,
		?string $name = null,
		?string $condition_class = null,
		?int $max_iterations = null
	): self {}

	/** Jumps back to an earlier step until a key is `$expected`, or a condition class matches. */
	public function repeat_until(
		string $target_step,
		?string $state_key = null,
		mixed $expected = true,
		?string $name = null,
		?string $condition_class = null,
		?int $max_iterations = null
	): self {}

	/** Runs a child on a copy of the state, and merges what it ends with. */
	public function run_workflow( string $workflow_name, WorkflowBuilder $sub_builder ): self {}

	/** Starts an independent workflow for each item, and goes on at once. */
	public function start_workflows(
		string $items_key,
		WorkflowBuilder $workflow_builder,
		string $result_key = 'started_workflow_ids',
		string $payload_key = 'item',
		bool $inherit_state = true,
		?string $name = null,
		?string $group_key = null
	): self {}

	/** `start_workflows()` with other defaults. */
	public function start_agents(
		string $items_key,
		WorkflowBuilder $workflow_builder,
		string $result_key = 'agent_workflow_ids',
		string $payload_key = 'agent_task',
		bool $inherit_state = true,
		?string $name = null,
		?string $group_key = null
	): self {}

	/**
	 * Waits for a signal, which may have come already.
	 *
	 * @param array<array-key, mixed> $match_payload
	 */
	public function wait_for_signal(
		string $name,
		?string $result_key = null,
		?string $step_name = null,
		array $match_payload = [],
		?string $correlation_key = null
	): self {}

	/**
	 * Goes on once each of these signals has come, or with the mode Any the first.
	 *
	 * @param list<string> $signal_names
	 * @param array<array-key, mixed> $match_payload
	 */
	public function wait_for_signals(
		array $signal_names,
		Enums\WaitMode $mode = Enums\WaitMode::All,
		?string $result_key = null,
		?string $name = null,
		array $match_payload = [],
		?string $correlation_key = null
	): self {}

	/**
	 * Waits for `Queuety::approve_workflow()`.
	 *
	 * @param array<array-key, mixed> $match_payload
	 */
	public function wait_for_approval(
		string $signal_name = 'approval',
		?string $result_key = 'approval',
		?string $name = null,
		array $match_payload = [],
		?string $correlation_key = null
	): self {}

	/**
	 * Waits for an approval or a rejection, and stores its `outcome`, `signal` and `data`.
	 *
	 * @param array<array-key, mixed> $match_payload
	 */
	public function wait_for_decision(
		string $approve_signal = 'approved',
		string $reject_signal = 'rejected',
		?string $result_key = 'decision',
		?string $name = null,
		array $match_payload = [],
		?string $correlation_key = null
	): self {}

	/**
	 * Waits for `Queuety::submit_workflow_input()`.
	 *
	 * @param array<array-key, mixed> $match_payload
	 */
	public function wait_for_input(
		string $signal_name = 'input',
		?string $result_key = 'input',
		?string $name = null,
		array $match_payload = [],
		?string $correlation_key = null
	): self {}

	/** Waits for a workflow to complete, given its id or the state key that holds it. */
	public function wait_for_workflow( string|int $workflow, ?string $result_key = null, ?string $name = null ): self {}

	/**
	 * Goes on once enough of these workflows have completed. The mode says how many that is.
	 *
	 * @param list<int|string>|string $workflows Ids, or the state key that holds them.
	 */
	public function wait_for_workflows(
		array|string $workflows,
		Enums\WaitMode $mode = Enums\WaitMode::All,
		?string $result_key = null,
		?string $name = null,
		?int $quorum = null
	): self {}

	/** Waits for the workflows that were started under a group key. */
	public function wait_for_workflow_group(
		string $group_key,
		Enums\WaitMode $mode = Enums\WaitMode::All,
		?int $quorum = null,
		?string $result_key = null,
		?string $name = null
	): self {}

	/**
	 * `wait_for_workflows()` with other defaults.
	 *
	 * @param list<int|string>|string $workflows Ids, or the state key that holds them.
	 */
	public function wait_for_agents(
		array|string $workflows = 'agent_workflow_ids',
		Enums\WaitMode $mode = Enums\WaitMode::All,
		?string $result_key = 'agent_results',
		?string $name = null,
		?int $quorum = null
	): self {}

	/** `wait_for_workflow_group()` with other defaults. */
	public function wait_for_agent_group(
		string $group_key = 'agents',
		Enums\WaitMode $mode = Enums\WaitMode::All,
		?int $quorum = null,
		?string $result_key = 'agent_results',
		?string $name = null
	): self {}

	/** Limits the wait before it. The workflow then jumps to `$go_to`, or fails without one. */
	public function or_time_out( int $seconds = 0, int $minutes = 0, int $hours = 0, int $days = 0, ?string $go_to = null ): self {}

	/** Names the class that undoes the step before it. */
	public function compensate_with( string $handler_class ): self {}

	/** Undoes completed steps after a failure too, not only after a cancel. */
	public function compensate_on_failure(): self {}

	/** Names a class whose `handle( array $state )` runs after a cancel. */
	public function on_cancel( string $handler_class ): self {}

	/** Sets the deadline, counted from dispatch: above zero, and 100 years at most. */
	public function must_complete_within( int $seconds = 0, int $minutes = 0, int $hours = 0, int $days = 0 ): self {}

	/** Sets the deadline to a moment, which must be in the future at dispatch. */
	public function must_complete_by( \DateTimeInterface $at ): self {}

	/** Names a class whose `handle( array $state )` runs when the workflow expires. */
	public function on_deadline( string $handler_class ): self {}

	/**
	 * Names a class whose `handle( array $state )` runs once, if the workflow is unfinished this long before its
	 * deadline.
	 */
	public function warn_before_deadline(
		string $handler_class,
		int $seconds = 0,
		int $minutes = 0,
		int $hours = 0,
		int $days = 0
	): self {}

	/** Moves the deadline by the time spent paused or waiting. */
	public function stop_clock_while_waiting(): self {}

	/** The queue of every step whose `config()` names none. */
	public function on_queue( string $queue ): self {}

	/** The priority of every step. */
	public function with_priority( Enums\Priority $priority ): self {}

	/** The attempts of every step whose `config()` names none. By default 3. */
	public function max_attempts( int $max ): self {}

	/** Keeps only what this many recent steps wrote, and the initial payload. */
	public function prune_state_after( int $steps = 2 ): self {}

	/** A label for this definition, which status and exports show. */
	public function version( string $version ): self {}

	/** A later dispatch with this key returns the first one's id, whatever its name or letter case. */
	public function idempotency_key( string $key ): self {}

	/** Fails a run that completes more steps than this. */
	public function max_transitions( int $max ): self {}

	/** Fails a run whose `for_each()` meets more items than this. */
	public function max_for_each_items( int $max ): self {}

	/** Fails a run whose public state grows larger than this, as JSON. */
	public function max_state_bytes( int $bytes ): self {}

	/** Fails a run whose handlers' `cost_units` add up to more than this. */
	public function max_cost_units( int $max ): self {}

	/** Fails a run before it starts more workflows than this. */
	public function max_started_workflows( int $max ): self {}

	/**
	 * The definition as plain data, for `Queuety::dispatch_workflow_definition()`.
	 *
	 * @return array<string, mixed>
	 */
	public function build_runtime_definition(): array {}

	/**
	 * Stores the workflow, and returns its id.
	 *
	 * @param array<array-key, mixed> $initial_payload
	 */
	public function dispatch( array $initial_payload = [] ): int {}

	/**
	 * Stores a workflow for each payload, all or none, and returns their ids in order.
	 *
	 * @param iterable<array<array-key, mixed>> $payloads
	 * @return list<int>
	 */
	public function dispatch_many( iterable $payloads ): array {}
}

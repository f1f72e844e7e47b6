<?php

declare(strict_types=1);

namespace Queuety;

/**
 * The entry point. Bad input is an `InvalidArgumentException`. An unknown id, a wrong status or a database error
 * is a `RuntimeException`.
 */
final class Queuety {
	private function __construct() {}

	/** Uses this connection. In WordPress the plugin provides one. */
	public static function init( Connection $conn ): void {}

	/** Creates the tables that are missing. First use does so too. */
	public static function ensure_schema(): void {}

	/** The connection in force. */
	public static function connection(): Connection {}

	/** Forgets `init()` and all that was registered, and closes connections. */
	public static function reset(): void {}

	/** The name of the WP-CLI command: `QUEUETY_CLI_COMMAND`, or `queuety`. */
	public static function cli_command(): string {}

	public static function logger(): Logger {}

	/**
	 * How many jobs have each status, in one queue or in all. `failed` is always 0.
	 *
	 * @return array{pending: int, processing: int, completed: int, failed: int, buried: int}
	 */
	public static function stats( ?string $queue = null ): array {}

	/** Begins the description of a workflow. */
	public static function workflow( string $name ): WorkflowBuilder {}

	/** The same as `workflow()`. */
	public static function define_workflow( string $name ): WorkflowBuilder {}

	/** Registers a definition under its name, for this request. */
	public static function register_workflow_template( WorkflowBuilder $builder ): void {}

	public static function workflow_templates(): WorkflowRegistry {}

	/**
	 * Dispatches a registered template.
	 *
	 * @param array<array-key, mixed> $payload
	 * @param array{idempotency_key?: string|null} $options
	 */
	public static function run_workflow( string $name, array $payload = [], array $options = [] ): int {}

	/**
	 * Dispatches what `build_runtime_definition()` returned.
	 *
	 * @param array<string, mixed> $definition
	 * @param array<array-key, mixed> $payload
	 * @param array{idempotency_key?: string|null} $options
	 */
	public static function dispatch_workflow_definition( array $definition, array $payload = [], array $options = [] ): int {}

	/** Registers each PHP file that returns a builder, and returns how many did. */
	public static function load_workflows( string $directory, bool $recursive = false ): int {}

	/** Registers the builder that a file returns. Null if it returns none, or does not exist. */
	public static function load_workflow_file( string $file_path ): ?WorkflowTemplate {}

	/** Dispatches a workflow whenever a WordPress action fires. The callbacks get the action's arguments. */
	public static function on_action(
		string $hook,
		WorkflowBuilder|string $workflow,
		?callable $map = null,
		?callable $when = null,
		callable|string|null $idempotency_key = null,
		int $priority = 10,
		?int $accepted_args = null
	): void {}

	/** Null for an unknown id. */
	public static function workflow_status( int $workflow_id ): ?WorkflowState {}

	/**
	 * The newest first.
	 *
	 * @return list<WorkflowState>
	 */
	public static function list_workflows( ?string $status = null, int $limit = 50 ): array {}

	/** Starts no further step until it is resumed. A waiting workflow is left as it is. */
	public static function pause_workflow( int $workflow_id ): void {}

	public static function resume_workflow( int $workflow_id ): void {}

	/** Sets a failed workflow running again, from the step that failed. Its deadline stays. */
	public static function retry_workflow( int $workflow_id ): void {}

	/** Gives a workflow's compensations that have failed their attempts again, and returns how many there are. */
	public static function retry_compensations( int $workflow_id ): int {}

	/** Forgets them, as when a person has done their work, and returns how many there were. */
	public static function dismiss_compensations( int $workflow_id ): int {}

	/**
	 * Ends a workflow, and runs its compensations and its cancel handler before it returns. Returns false if some of
	 * that clean-up is still owed, as when a compensation threw and will be retried.
	 */
	public static function cancel_workflow( int $workflow_id ): bool {}

	/** Adds to a deadline. One that has passed is extended from now. */
	public static function extend_deadline(
		int $workflow_id,
		int $seconds = 0,
		int $minutes = 0,
		int $hours = 0,
		int $days = 0
	): void {}

	/** The seconds until the running step's deadline, never below zero. Null without a deadline, or outside a step. */
	public static function time_left(): ?float {}

	/**
	 * Sends a signal, which is kept until a wait uses it.
	 *
	 * @param array<array-key, mixed> $data
	 */
	public static function signal( int $workflow_id, string $name, array $data = [] ): void {}

	/**
	 * Sends an approval: by default, the signal that the workflow takes for one.
	 * With `$step`, it is refused unless the wait of that name is open.
	 *
	 * @param array<array-key, mixed> $data
	 */
	public static function approve_workflow( int $workflow_id, array $data = [], string $signal_name = 'approval', ?string $step = null ): void {}

	/**
	 * Sends a rejection: by default, the signal that the workflow takes for one.
	 * With `$step`, it is refused unless the wait of that name is open.
	 *
	 * @param array<array-key, mixed> $data
	 */
	public static function reject_workflow( int $workflow_id, array $data = [], string $signal_name = 'rejected', ?string $step = null ): void {}

	/**
	 * Sends input: by default, under the signal that the workflow takes for it.
	 * With `$step`, it is refused unless the wait of that name is open.
	 *
	 * @param array<array-key, mixed> $data
	 */
	public static function submit_workflow_input( int $workflow_id, array $data = [], string $signal_name = 'input', ?string $step = null ): void {}

	public static function worker(): Worker {}

	/**
	 * The same as `worker()->run()`.
	 *
	 * @param list<string>|string $queue
	 */
	public static function run_worker( array|string $queue = 'default', bool $once = false ): void {}

	/** Forks workers, and keeps them running until SIGTERM, SIGINT or a restart. */
	public static function run_worker_pool( int $workers, string $queue = 'default' ): void {}

	/** The same, with as many workers as the backlog calls for. */
	public static function run_auto_scaling_worker_pool( int $min_workers, int $max_workers, string $queue = 'default' ): void {}

	/** Has this site's workers, on every host, finish their jobs and stop. Supervisors then start new ones. */
	public static function restart_workers(): void {}

	/** Takes back the jobs of workers whose lease has run out, and returns how many. */
	public static function recover_stale_jobs(): int {}

	/**
	 * Dispatches a job object, or a handler by its name or class.
	 *
	 * @param array<array-key, mixed> $payload
	 */
	public static function dispatch( Contracts\Job|string $handler, array $payload = [] ): PendingJob {}

	/**
	 * Runs a job here and now, without its middleware.
	 *
	 * @param array<array-key, mixed> $payload
	 */
	public static function dispatch_sync( Contracts\Job|string $handler, array $payload = [] ): void {}

	/**
	 * Stores all jobs or none, and returns their ids in order.
	 * Each is a job object, or an array with `handler` and any of `payload`, `queue`, `priority`, `delay` and
	 * `max_attempts`.
	 *
	 * @param array<Contracts\Job|array<string, mixed>> $jobs
	 * @return list<int>
	 */
	public static function batch( array $jobs ): array {}

	/**
	 * Begins a batch, which counts its jobs and calls back.
	 * Each is a job object, or an array with `handler` and any of `payload`, `queue`, `priority`, `delay` and
	 * `max_attempts`.
	 *
	 * @param array<Contracts\Job|array<string, mixed>> $jobs
	 */
	public static function create_batch( array $jobs ): BatchBuilder {}

	/** Null for an unknown id. */
	public static function find_batch( int $id ): ?Batch {}

	public static function batch_manager(): BatchManager {}

	/**
	 * Begins a chain, in which each job waits for the one before.
	 * Each is a job object, or an array with `handler` and any of `payload`, `queue`, `priority`, `delay` and
	 * `max_attempts`.
	 *
	 * @param array<Contracts\Job|array<string, mixed>> $jobs
	 */
	public static function chain( array $jobs ): ChainBuilder {}

	/**
	 * Runs `$callback`, and returns what it does. What it dispatches is written on `$wpdb`'s connection, and so
	 * commits or rolls back with the transaction that is open there.
	 */
	public static function with_wpdb( callable $callback ): mixed {}

	/** Null for an unknown id. */
	public static function find_job( int $job_id ): ?Job {}

	/**
	 * Gives a job that has ended its attempts again, or makes a waiting one due. For a step, it retries the step's
	 * workflow.
	 */
	public static function retry( int $job_id ): void {}

	/** Retries every buried job that can be, and returns how many. */
	public static function retry_buried(): int {}

	/** Gives up on a job that is queued or running. */
	public static function bury_job( int $job_id, string $error_message = 'Buried on request. Retry it to have it run.' ): void {}

	/** Deletes a job. Those that wait for it are buried. */
	public static function delete_job( int $job_id ): void {}

	/**
	 * The newest first.
	 *
	 * @return list<Job>
	 */
	public static function buried( ?string $queue = null ): array {}

	/** Deletes completed jobs, by default after `QUEUETY_RETENTION_DAYS`, and returns how many. */
	public static function purge( ?int $older_than_days = null ): int {}

	/** Has workers leave a queue's jobs where they are. */
	public static function pause( string $queue ): void {}

	public static function resume( string $queue ): void {}

	public static function is_paused( string $queue ): bool {}

	/** Gives a handler class a name, for this request. Workers must register it too. */
	public static function register( string $name, string $class ): void {}

	/** Registers the classes under a PSR-4 folder that have `#[QueuetyHandler]`, and returns how many. */
	public static function discover_handlers( string $directory, string $namespace ): int {}

	public static function rate_limiter(): RateLimiter {}

	/**
	 * Registers a schedule. Doing so in a later request changes only what differs. For several of one handler, see `named()`.
	 *
	 * @param array<array-key, mixed> $payload
	 */
	public static function schedule( string $handler, array $payload = [] ): PendingSchedule {}

	public static function scheduler(): Scheduler {}

	/** Has workers run WordPress's cron events. Call it on every request. */
	public static function replace_wp_cron(): void {}

	/** Leaves them to WP-Cron again. */
	public static function restore_wp_cron(): void {}

	/** Records dispatches, signals and cancels, and keeps all calls from the database, until `reset()`. */
	public static function fake(): Testing\QueueFake {}

	/** A cache for your own use. Queuety keeps nothing in it. */
	public static function cache(): Contracts\Cache {}

	public static function set_cache( Contracts\Cache $cache ): void {}

	/** How handlers have fared. */
	public static function metrics(): Metrics {}

	/** The URLs that hear of outcomes. */
	public static function webhook_notifier(): WebhookNotifier {}

	/**
	 * Its events, the oldest first.
	 *
	 * @return list<array<string, mixed>>
	 */
	public static function workflow_timeline( int $workflow_id, ?int $limit = 100, int $offset = 0 ): array {}

	/**
	 * Its events with its jobs, log and all else that is stored about it.
	 *
	 * @return array<string, mixed>
	 */
	public static function workflow_trace( int $workflow_id ): array {}

	/**
	 * The public state after that step, if history has it.
	 *
	 * @return array<array-key, mixed>|null
	 */
	public static function workflow_state_at( int $workflow_id, int $step_index ): ?array {}

	public static function workflow_events(): WorkflowEventLog {}

	/** Sets what history shows as the running step's input. */
	public static function trace_input( mixed $input ): void {}

	/** Sets what history shows as the running step's output. */
	public static function trace_output( mixed $output ): void {}

	/**
	 * Adds to the context that history shows for the running step.
	 *
	 * @param array<array-key, mixed> $context
	 */
	public static function trace_context( array $context ): void {}

	/** Restores the state that a step left, and goes on with the next one. */
	public static function rewind_workflow( int $workflow_id, int $to_step ): void {}

	/** Starts a copy at the same step, and returns its id. */
	public static function fork_workflow( int $workflow_id ): int {}

	/** @return array<string, mixed> */
	public static function export_workflow( int $workflow_id ): array {}

	/**
	 * Makes a new workflow from an export, and returns its id.
	 *
	 * @param array<array-key, mixed> $data
	 */
	public static function replay_workflow( array $data ): int {}

	/**
	 * Replaces the artifact with the same key.
	 *
	 * @param array<array-key, mixed> $metadata
	 */
	public static function put_artifact(
		int $workflow_id,
		string $artifact_key,
		mixed $content,
		string $kind = 'json',
		?int $step_index = null,
		array $metadata = []
	): void {}

	/**
	 * For the running step.
	 *
	 * @param array<array-key, mixed> $metadata
	 */
	public static function put_current_artifact(
		string $artifact_key,
		mixed $content,
		string $kind = 'json',
		array $metadata = []
	): void {}

	/** @return array<string, mixed>|null */
	public static function workflow_artifact( int $workflow_id, string $artifact_key ): ?array {}

	/** @return list<array<string, mixed>> */
	public static function workflow_artifacts( int $workflow_id, bool $include_content = false ): array {}

	public static function delete_workflow_artifact( int $workflow_id, string $artifact_key ): void {}

	public static function chunk_store(): ChunkStore {}

	public static function machine( string $name ): StateMachineBuilder {}

	/**
	 * @param array<array-key, mixed> $definition
	 * @param array<array-key, mixed> $initial_state
	 * @param array{idempotency_key?: string} $options
	 */
	public static function dispatch_state_machine_definition(
		array $definition,
		array $initial_state = [],
		array $options = []
	): int {}

	public static function machine_status( int $machine_id ): ?StateMachineState {}

	/**
	 * Moves a waiting machine, and merges the payload into its state. Throws if the event is not allowed.
	 *
	 * @param array<array-key, mixed> $payload
	 */
	public static function machine_event( int $machine_id, string $event_name, array $payload = [] ): void {}

	/**
	 * The newest first.
	 *
	 * @return list<array<string, mixed>>
	 */
	public static function list_machines( int $limit = 50, ?string $status = null ): array {}

	/**
	 * Its events, the oldest first.
	 *
	 * @return list<array<string, mixed>>
	 */
	public static function machine_timeline( int $machine_id, ?int $limit = 100, int $offset = 0 ): array {}

	/**
	 * Its events with its jobs, log and all else that is stored about it.
	 *
	 * @return array<string, mixed>
	 */
	public static function machine_trace( int $machine_id ): array {}

	/**
	 * The public state after that event, if history has it.
	 *
	 * @return array<array-key, mixed>|null
	 */
	public static function machine_state_at( int $machine_id, int $event_id ): ?array {}

	public static function machine_events(): StateMachineEventLog {}
}

//! The functions behind native methods. Each is named as its method is, and reads its arguments by their names.

mod action_trigger;
mod artifacts;
mod batches;
mod builder;
mod cache;
mod chunk_store;
mod connection;
mod conversion;
mod discovery;
mod execution_context;
mod fake;
mod heartbeat;
mod history;
mod internal;
mod job_spec;
mod jobs;
mod logger;
mod machines;
mod metrics;
mod middleware;
mod overview;
mod pending;
mod pending_job;
mod schedules;
mod setup;
mod templates;
mod webhooks;
mod workers;
mod workflows;
mod wp_cron;

use super::binding::{Class, class};

/// A class comes after what it extends or implements.
pub const ALL: &[Class] = &[
    class!("Enums/BackoffStrategy"),
    class!("Enums/ExpressionType"),
    class!("Enums/ForEachMode"),
    class!("Enums/JobStatus"),
    class!("Enums/LogEvent"),
    class!("Enums/OverlapPolicy"),
    class!("Enums/Priority"),
    class!("Enums/StateMachineStatus"),
    class!("Enums/WaitMode"),
    class!("Enums/WorkflowStatus"),
    class!("Exceptions/RateLimitExceededException"),
    class!("Exceptions/TimeoutException"),
    class!("Contracts/Cache"),
    class!("Contracts/Compensation"),
    class!("Contracts/ForEachHandler"),
    class!("Contracts/ForEachReducer"),
    class!("Contracts/Job"),
    class!("Contracts/Middleware"),
    class!("Contracts/RepeatCondition"),
    class!("Contracts/StateAction"),
    class!("Contracts/StateGuard"),
    class!("Contracts/StreamingStep"),
    class!("Handler"),
    class!("Step"),
    class!("Internal/Host"),
    class!("Internal/ActionTrigger", action_trigger::METHODS),
    class!(
        "Internal/Runtime",
        internal::METHODS,
        workers::INTERNAL,
        discovery::INTERNAL,
        jobs::INTERNAL,
        workflows::INTERNAL,
        wp_cron::INTERNAL,
        cache::INTERNAL,
        history::INTERNAL
    ),
    class!("Internal/Next", middleware::NEXT),
    class!("Internal/Overview", overview::METHODS),
    class!("Internal/Conversion", conversion::METHODS),
    class!("Middleware/RateLimited", middleware::RATE_LIMITED),
    class!("Middleware/ThrottlesExceptions", middleware::THROTTLES),
    class!("Middleware/Timeout", middleware::TIMEOUT),
    class!("Middleware/UniqueJob", middleware::LOCK),
    class!("Middleware/WithoutOverlapping", middleware::LOCK),
    class!("Batch", batches::BATCH),
    class!("BatchBuilder", batches::BUILDER),
    class!("BatchManager", batches::MANAGER),
    class!("ChainBuilder", batches::CHAIN),
    class!("ChunkStore", chunk_store::METHODS),
    class!("Job"),
    class!("StateMachineBuilder", machines::BUILDER),
    class!("StateMachineEventLog", history::MACHINE_LOG),
    class!("StateMachineState"),
    class!("WorkflowEventLog", history::WORKFLOW_LOG),
    class!("PendingJob", pending_job::METHODS, pending::METHODS),
    class!("PendingSchedule", schedules::PENDING, pending::METHODS),
    class!("RateLimiter", jobs::RATE_LIMITER),
    class!("Schedule"),
    class!("Scheduler", schedules::SCHEDULER),
    class!("Schema", setup::SCHEMA),
    class!("Connection", connection::METHODS),
    class!("ExecutionContext", execution_context::METHODS),
    class!("Heartbeat", heartbeat::METHODS),
    class!("Logger", logger::METHODS),
    class!("Metrics", metrics::METHODS),
    class!("WebhookNotifier", webhooks::METHODS),
    class!("Worker", workers::WORKER),
    class!("WorkflowBuilder", builder::STEPS, builder::WAITS, builder::OPTIONS, builder::DISPATCH),
    class!("WorkflowRegistry", templates::REGISTRY),
    class!("WorkflowState"),
    class!("WorkflowTemplate", templates::TEMPLATE),
    class!(
        "Queuety",
        setup::FACADE,
        cache::FACADE,
        wp_cron::FACADE,
        logger::FACADE,
        workflows::FACADE,
        templates::FACADE,
        action_trigger::FACADE,
        workers::FACADE,
        jobs::FACADE,
        pending_job::FACADE,
        batches::FACADE,
        schedules::FACADE,
        discovery::FACADE,
        history::FACADE,
        history::READERS,
        artifacts::FACADE,
        chunk_store::FACADE,
        machines::FACADE,
        metrics::FACADE,
        webhooks::FACADE,
        fake::FACADE
    ),
];

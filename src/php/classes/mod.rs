//! The functions behind native methods. Each is named as its method is, and reads its arguments by their names.

mod action_trigger;
mod builder;
pub mod connection;
mod heartbeat;
mod internal;
mod logger;
mod setup;
mod templates;
mod workers;
mod workflows;

use super::binding::{Class, class};

/// A class comes after what it extends or implements.
pub const ALL: &[Class] = &[
    class!("Enums/BackoffStrategy"),
    class!("Enums/ForEachMode"),
    class!("Enums/LogEvent"),
    class!("Enums/Priority"),
    class!("Enums/WaitMode"),
    class!("Enums/WorkflowStatus"),
    class!("Exceptions/TimeoutException"),
    class!("Contracts/Compensation"),
    class!("Contracts/ForEachHandler"),
    class!("Contracts/ForEachReducer"),
    class!("Contracts/RepeatCondition"),
    class!("Handler"),
    class!("Step"),
    class!("Internal/Host"),
    class!("Internal/ActionTrigger", action_trigger::METHODS),
    class!("Internal/Runtime", internal::METHODS),
    class!("Connection", connection::METHODS),
    class!("Heartbeat", heartbeat::METHODS),
    class!("Logger", logger::METHODS),
    class!("Worker", workers::WORKER),
    class!("WorkflowBuilder", builder::STEPS, builder::WAITS, builder::OPTIONS, builder::DISPATCH),
    class!("WorkflowRegistry", templates::REGISTRY),
    class!("WorkflowState"),
    class!("WorkflowTemplate", templates::TEMPLATE),
    class!("Queuety", setup::FACADE, workflows::FACADE, templates::FACADE, action_trigger::FACADE, workers::FACADE),
];

//! The names of queues.

pub const DEFAULT_QUEUE: &str = "default";
/// Holds the engine's own callbacks. Every worker serves it first, and no count shows it.
pub const CALLBACK_QUEUE: &str = "__queuety";

/// Queue names ignore letter case.
pub fn same_queue(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}

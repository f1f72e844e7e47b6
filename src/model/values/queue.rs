//! The names of queues.

pub const DEFAULT_QUEUE: &str = "default";
/// The internal queue for callbacks. Every worker serves it first, and it is left out of all counts.
pub const CALLBACK_QUEUE: &str = "__queuety";

/// Compares two queue names, ignoring letter case.
pub fn same_queue(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}

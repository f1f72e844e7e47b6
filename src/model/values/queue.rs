//! The names of queues.

pub const DEFAULT_QUEUE: &str = "default";
/// The internal queue for callbacks. Every worker serves it first, and it is left out of all counts.
pub const CALLBACK_QUEUE: &str = "__queuety";

/// Compares two queue names, ignoring letter case and nothing else.
pub fn same_queue(one: &str, other: &str) -> bool {
    one == other || lowered(one).eq(lowered(other))
}

/// A text that is equal for all spellings of one queue's name.
pub fn queue_key(name: &str) -> String {
    lowered(name).collect()
}

/// Lowers each letter by itself and to one letter, as the database does. `str::to_lowercase` does neither.
fn lowered(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter_map(|letter| letter.to_lowercase().next())
}

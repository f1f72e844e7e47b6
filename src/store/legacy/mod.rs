//! The SQL of a takeover: reading the tables of Queuety 0.22, and storing their rows under the ids they had.

pub mod copies;
pub mod counts;
pub mod events;
pub mod jobs;
pub mod journal;
pub mod machines;
pub mod problems;
pub mod schedules;
mod slice;
pub mod step_jobs;
mod switch;
mod tables;
pub mod workflows;

pub use self::slice::{Slice, next_ids};
pub use self::tables::{Found, OldTables};

/// 0.22 has no visits. This one holds every job from before the current round of a workflow's current step.
pub const PAST_VISIT: u64 = 1;
/// The one in which a converted workflow or machine goes on.
pub const VISIT: u64 = 2;

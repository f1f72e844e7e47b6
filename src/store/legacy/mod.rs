//! The SQL of the conversion: reading the tables of Queuety 0.22, and storing their rows under the ids they had.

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

/// The visit given to every converted job that predates the current round of its workflow's current step.
/// 0.22 has no visits of its own.
pub const PAST_VISIT: u64 = 1;
/// The visit in which a converted workflow or machine continues.
pub const VISIT: u64 = 2;

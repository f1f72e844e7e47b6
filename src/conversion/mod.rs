//! Converts the tables of Queuety 0.22, once.
//!
//! The old tables are renamed and only read from then on. Each stage copies one of them in chunks, and each chunk is
//! committed together with its stage's cursor. Until the last stage has ended, all other use of the new tables is
//! refused. The SQL is in [`crate::store::legacy`].

mod chunk;
mod definition;
mod exported;
mod history;
mod jobs;
mod machines;
mod position;
mod reopen;
mod run;
mod schedules;
mod serialized;
mod signals;
mod stages;
mod step_options;
mod survey;
mod workflows;

pub use self::exported::read_exported;
pub use self::run::{convert, problems};
pub use self::serialized::read_definition;
pub use self::survey::{is_larger_than, survey};
use crate::model::{Job, Policy, Result, Timing};

/// What the conversion needs from PHP.
pub trait Host {
    /// The policy from a step's `config()`, if its class can be loaded and asked.
    fn policy(&mut self, class: &str) -> Option<Policy>;
    /// The job that a dispatch of this handler and payload would store, if that would be accepted.
    fn describe(&mut self, handler: &str, payload: &str) -> Option<Job>;
    fn interval(&mut self, expression: &str) -> Result<Timing>;
    /// Whether to continue. It is asked after each chunk.
    fn may_go_on(&mut self) -> Result<bool>;
}

/// The most problems that are listed. Any more are stored but not listed.
const PROBLEMS_LISTED: usize = 100_000;

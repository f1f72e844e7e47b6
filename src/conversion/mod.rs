//! Converts the tables of Queuety 0.22, once.
//!
//! The old tables are renamed and only read from then on. Each stage copies one of them in chunks,
//! and a chunk is committed together with the note of how far its stage has come. Until the last has ended,
//! everything else is refused the new tables. The SQL is in [`crate::store::legacy`].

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

/// What only PHP can say or do.
pub trait Host {
    /// What a step's `config()` asks for, if its class can be asked.
    fn policy(&mut self, class: &str) -> Option<Policy>;
    /// The job that a dispatch of this handler and payload would store, if that would be accepted.
    fn describe(&mut self, handler: &str, payload: &str) -> Option<Job>;
    fn interval(&mut self, expression: &str) -> Result<Timing>;
    /// Asked after each chunk.
    fn may_go_on(&mut self) -> Result<bool>;
}

/// Above this, problems are stored but not listed.
const PROBLEMS_LISTED: usize = 100_000;

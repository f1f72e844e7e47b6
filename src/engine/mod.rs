//! Every decision about a workflow. Nothing here does I/O or reads a clock.
//!
//! A [`Ledger`] holds the workflows that one transaction has locked. Each [`Event`] gives one of them a
//! [`Turn`](turn::Turn), which changes the record and adds to the [`Changes`]. A turn that needs more facts leaves an
//! [`Ask`], and gets its [`Answer`] in the next round of the same transaction.

mod advance;
mod attempts;
pub mod batch;
mod budget;
mod changes;
mod children;
mod compare;
mod control;
mod cycles;
mod deadline;
mod ending;
mod events;
mod for_each;
pub mod gates;
mod ledger;
mod lone_jobs;
pub mod machine;
mod parallel;
mod prune;
mod repeat;
mod reply;
pub mod schedule;
pub mod signal_wait;
mod time_out;
mod time_travel;
pub mod turn;
mod unwinding;
pub mod workflow_wait;

#[cfg(test)]
mod tests;

pub use budget::check_start;
pub use changes::*;
pub use cycles::{OpenWait, Upstream};
pub use events::*;
pub use ledger::{Ledger, Records};
pub use reply::Reply;
pub use time_travel::copy_of;

use crate::model::{Job, Status, Strategy, Time, Topics, Workflow};

/// What the settings and the server mean for a decision.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Whether this process holds workflows to their deadlines.
    pub deadlines: bool,
    pub backoff: Strategy,
    pub data_bytes: usize,
    /// The outcomes whose WordPress action has a listener.
    pub actions: Topics,
}

impl Rules {
    pub fn is_overdue(&self, flow: &Workflow, now: Time) -> bool {
        self.deadlines && flow.at.status == Status::Running && flow.is_past_deadline(now)
    }

    /// Whether a claimed job may start. One that may not is reported as not run, and the engine sorts it out.
    pub fn may_start(&self, job: &Job, flow: &Workflow, now: Time) -> bool {
        let current = job.place.is_some_and(|place| place.visit == flow.at.visit);
        current && flow.at.status == Status::Running && flow.damage.is_none() && !self.is_overdue(flow, now)
    }
}

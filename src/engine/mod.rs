//! Every decision about a workflow. Nothing here does I/O or reads a clock.
//!
//! A [`Ledger`] holds the workflows that one transaction has locked. Each [`Event`] gives one of them a
//! [`Turn`](turn::Turn), which changes the record and adds to the [`Changes`]. A turn that needs more facts leaves an
//! [`Ask`], and gets its [`Answer`] in the next round of the same transaction.

mod changes;
mod events;
pub mod jobs;
mod ledger;
mod lifecycle;
pub mod machine;
pub mod steps;
pub mod turn;

#[cfg(test)]
mod tests;

pub use self::changes::*;
pub use self::events::*;
pub use self::ledger::{Ledger, Records};
pub use self::lifecycle::budget::check_start;
pub use self::lifecycle::rewind::copy_of;
pub use self::steps::cycles::{OpenWait, Upstream};
pub use self::steps::reply::HumanReply;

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
    /// The outcomes that may have a webhook. Knowing that one has none saves a query.
    pub webhooks: Topics,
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

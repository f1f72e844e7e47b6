//! The settings that bear on a decision.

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

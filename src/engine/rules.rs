//! The settings that affect the engine's decisions.

use crate::model::{Job, Status, Strategy, Time, Topics, Workflow};

/// What the engine needs to know of the site's settings and the database server.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Whether this process enforces workflows' deadlines.
    pub deadlines: bool,
    pub backoff: Strategy,
    pub data_bytes: usize,
    /// The outcomes whose WordPress action has a listener.
    pub actions: Topics,
    /// The other outcomes that may have a listener in another process.
    pub actions_elsewhere: Topics,
    /// The outcomes that may have a webhook. Knowing that one has none saves a query.
    pub webhooks: Topics,
}

impl Rules {
    pub fn is_overdue(&self, flow: &Workflow, now: Time) -> bool {
        self.deadlines && flow.at.status == Status::Running && flow.is_past_deadline(now)
    }

    /// Whether a claimed job may start. If not, the worker reports it as not run, and the engine requeues or buries it.
    pub fn may_start(&self, job: &Job, flow: &Workflow, now: Time) -> bool {
        let current = job.place.is_some_and(|place| place.visit == flow.at.visit);
        current && flow.at.status == Status::Running && flow.damage.is_none() && !self.is_overdue(flow, now)
    }
}

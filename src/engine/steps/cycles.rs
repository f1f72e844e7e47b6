//! Detecting workflows that wait for each other. A cycle is a deadlock only if no wait in it can be satisfied from
//! outside.

use std::collections::HashSet;

use crate::engine::turn::Turn;
use crate::engine::{Event, Upstream};
use crate::model::{Status, WorkflowId};

impl Upstream {
    /// The given workflow, and all those that are known to be unable to complete before it does.
    pub fn stuck_behind(&self, workflow: WorkflowId) -> HashSet<WorkflowId> {
        let mut stuck: HashSet<_> = self.waits.iter().map(|wait| wait.at.workflow).chain([workflow]).collect();
        loop {
            let before = stuck.len();
            for wait in &self.waits {
                if wait.unfinished.iter().filter(|id| !stuck.contains(id)).count() >= wait.needed {
                    stuck.remove(&wait.at.workflow);
                }
            }
            if stuck.len() == before {
                return stuck;
            }
        }
    }
}

impl Turn<'_> {
    /// Notifies the other waits in a cycle that this wait has closed, and that can still be satisfied from outside. Any
    /// failure may now cause a deadlock, even one that a wait would tolerate, so each must recount on every failure.
    pub fn announce_cycle(&mut self, upstream: &Upstream) {
        if upstream.waits.is_empty() || std::mem::replace(&mut self.flow.at.progress.visit.in_cycle, true) {
            return;
        }
        for wait in upstream.waits.iter().filter(|wait| wait.needed < wait.unfinished.len()) {
            self.send(wait.at.workflow, Event::CycleClosed { visit: wait.at.visit });
        }
    }

    pub fn in_cycle(&mut self, visit: u64) {
        if visit == self.flow.at.visit && self.status() == Status::WaitingForWorkflows {
            self.flow.at.progress.visit.in_cycle = true;
            self.ask_statuses(false);
        }
    }
}

//! Workflows that wait for each other. A cycle is a fault only if no wait in it can be satisfied from outside.

use std::collections::HashSet;

use crate::engine::turn::Turn;
use crate::engine::{Event, Upstream};
use crate::model::{Status, WorkflowId};

impl Upstream {
    /// The workflow itself, and all that are known to be unable to complete before it does.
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
    /// Its wait has closed a cycle that still has a way out. Any failure may take that away, also one that a wait
    /// in the cycle could otherwise bear, so each must now hear of every failure.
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

//! Rewinding a workflow to an earlier step, and copying one for a fork or a replay.

use crate::engine::turn::Turn;
use crate::engine::{BranchResult, Event, Write};
use crate::model::{Cleanup, Entry, Logged, Patch, Progress, SUPERSEDED, State, Status, Time, Workflow, json, limits};

/// An independent copy of `source`, at the same position and with the same deadline.
pub fn copy_of(source: &Workflow, suffix: &str, now: Time) -> Workflow {
    let suffix = format!("_{suffix}_{}", now.utc().timestamp());
    let name: String = source.name.chars().take(limits::NAME_CHARS - suffix.len()).collect();
    let mut copy = Workflow { id: 0, name: (name + &suffix).into(), started_at: now, ..source.clone() };
    (copy.parent, copy.idempotency_key, copy.at.alarm) = (None, None, None);
    copy.at.patch = Patch::default();
    let Progress { visit, cleanup, .. } = &mut copy.at.progress;
    (visit.child, visit.undoable) = (None, false);
    // A wait that has timed out gets its full time again, as in a retry.
    visit.until.take_if(|_| source.at.status.has_ended() && source.is_at_wait());
    *cleanup = Cleanup { compensated: cleanup.compensated, ..Default::default() };
    copy
}

impl Turn<'_> {
    /// Continues after `step`, with the `state` that it left. The compensations of later steps stay recorded.
    pub fn rewind(&mut self, step: u32, state: State, items: &[BranchResult]) {
        let id = self.flow.id;
        if let Some(output) = self.partial_result(items).or_else(|| self.work_so_far()).filter(|_| self.may_owe_undo())
        {
            self.note_undo(self.flow.at.step, &output);
        }
        self.write(Write::DropJobs(self.visit(), SUPERSEDED));
        self.write(Write::ClearTally(id));
        if let Some(child) = self.flow.at.progress.visit.child {
            self.send(child, Event::Disowned);
        }
        let context = json(&serde_json::json!({ "rewound_to_step": step, "from_step": self.flow.at.step }));
        self.log(Entry {
            snapshot: Some(state.clone()),
            context: Some(context),
            ..self.entry(Logged::WorkflowRewound)
        });
        self.flow.set_state(state);
        self.revive();
        self.flow.at.progress.repeats.clear();
        self.flow.at.progress.written.clear();
        self.move_to(step + 1);
    }

    /// Starts a workflow that was just stored as a copy, and so has no jobs or watches yet.
    pub fn copied(&mut self) {
        if self.has_ended() {
            return;
        }
        if self.status().is_waiting() && !self.flow.is_at_wait() {
            self.set_status(Status::Running);
        }
        self.open();
    }
}

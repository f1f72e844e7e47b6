//! Cleaning up after a failure or a cancel: the child first, then compensations from the newest step back,
//! then the cancel handler. Each is a job, so a crash loses none of them.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use crate::engine::turn::Turn;
use crate::engine::{Ask, Event, Undo, Write};
use crate::model::{Extras, Job, Kind, Place, State, Status, StepKind};

impl Turn<'_> {
    /// Records the compensation of the current step, with the `state` that the step left.
    pub fn note_undo(&mut self, state: &State) {
        if let Some(handler) = self.flow.step().and_then(|step| step.compensation.clone()) {
            let undo = Undo { step: self.flow.at.step, handler, state: state.public().encode().into() };
            self.write(Write::PushUndo(self.flow.id, undo));
        }
    }

    /// Records the compensation of a step that did its work, though the workflow does not move past it.
    pub fn note_late_step(&mut self, output: &State) {
        // A retry runs a plain step again, so each run needs its own compensation. Other steps keep their work across a
        // retry, and record their compensation then.
        let runs_again = matches!(self.flow.step().map(|step| &step.kind), Some(StepKind::Single { .. }));
        if !self.may_owe_undo() || !(runs_again || self.flow.at.progress.cleanup.compensates) {
            return;
        }
        self.flow.at.progress.visit.undoable = true;
        let mut state = self.flow.state.clone();
        state.merge(output);
        if self.check_storable(&state).is_err() {
            state = self.flow.state.clone();
        }
        self.note_undo(&state);
    }

    fn may_owe_undo(&self) -> bool {
        !self.flow.at.progress.visit.undoable && self.flow.step().is_some_and(|step| step.compensation.is_some())
    }

    /// Returns the output not yet merged into the state, if the visit's records show that the step's work is done.
    fn finished_work(&self) -> Option<State> {
        let progress = &self.flow.at.progress;
        match &self.flow.step()?.kind {
            StepKind::Parallel { .. } => self.all_branches_done().then(State::default),
            // The items have had their effects, whatever becomes of the reducer.
            StepKind::ForEach(_) => progress.visit.reducing.then(State::default),
            StepKind::StartWorkflows(start) => {
                progress.visit.started.as_ref().map(|ids| State::of(&start.result_key, ids))
            }
            _ => None,
        }
    }

    /// Advances the clean-up, unless it is waiting for a job or a child. This is called again when that ends.
    pub fn clean_up(&mut self) {
        let cleanup = &self.flow.at.progress.cleanup;
        if !self.has_ended() || cleanup.busy || cleanup.awaits_child {
            return;
        }
        if cleanup.compensates || cleanup.patient {
            self.ask(Ask::LiveJobs);
        } else {
            self.run_undo(None);
        }
    }

    /// Whether the clean-up waits for the running step. After a failure it does, so that steps are undone in order.
    /// After a caller's cancel it can't: the caller is waiting, and may be that very step.
    pub fn waits_for_step(&self) -> bool {
        self.status() == Status::Failed || self.flow.at.progress.cleanup.patient
    }

    /// Continues the clean-up, given the branches that still have a job queued or running.
    pub fn clean_up_beside(&mut self, live: &HashSet<u32>) {
        if !live.is_empty() && self.waits_for_step() {
            return;
        }
        if !self.flow.at.progress.cleanup.compensates {
            return self.run_undo(None);
        }
        if live.is_empty() && self.may_owe_undo() {
            if self.is_running_items() {
                return self.ask(Ask::Items { refill: false });
            }
            if let Some(output) = self.finished_work() {
                self.note_late_step(&output);
            }
        }
        self.ask(Ask::NextUndo);
    }

    /// Queues `undo`, or else the cancel handler if it is due. With neither left, notifies a waiting parent.
    pub fn run_undo(&mut self, undo: Option<Undo>) {
        let cleanup = &mut self.flow.at.progress.cleanup;
        cleanup.compensated |= undo.is_some();
        let payload = match &undo {
            Some(undo) => self.plan.step(undo.step).and_then(|step| step.compensation_payload.clone()),
            None => self.plan.cancel_payload.clone(),
        };
        let undo = undo.or_else(|| {
            let handler = self.plan.cancel_handler.clone().filter(|_| cleanup.owes_cancel_handler)?;
            cleanup.owes_cancel_handler = false;
            Some(Undo { step: self.flow.at.step, handler, state: self.flow.state.public().encode().into() })
        });
        cleanup.busy = undo.is_some();
        if let Some(undo) = undo {
            self.enqueue_callback(Kind::Undo, &undo.handler, undo.step, undo.state, payload);
        } else if std::mem::take(&mut cleanup.parent_awaits)
            && let Some(parent) = self.flow.parent
        {
            let completed = (self.status() == Status::Completed).then(|| self.flow.state.clone());
            self.send(parent.id, Event::ChildCleanedUp { completed });
        }
    }

    pub fn undo_ended(&mut self) {
        self.flow.at.progress.cleanup.busy = false;
        self.clean_up();
    }

    pub fn enqueue_callback(
        &mut self,
        kind: Kind,
        handler: &Arc<str>,
        step: u32,
        state: Arc<str>,
        payload: Option<Value>,
    ) {
        // A callback belongs to no visit, so it is never dropped or held with a step's jobs.
        let place = Some(Place { workflow: self.flow.id, step, visit: 0, branch: 0 });
        let extras = Extras { payload, ..Extras::default() }.stored();
        self.enqueue(Job { payload: Some(state), place, extras, ..Job::callback(kind, handler.clone(), self.now) });
    }
}

//! Cleaning up after a failure or a cancel: the child first, then compensations from the newest step back,
//! then the cancel handler. Each is a job, so a crash loses none of them.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use crate::engine::jobs::retry::{retry_or_bury, settle_callback};
use crate::engine::steps::for_each;
use crate::engine::turn::Turn;
use crate::engine::{Ask, Event, Undo, Write};
use crate::model::{DEFAULT_ATTEMPTS, Extras, Job, JobId, Kind, Outcome, Place, Report, State, Status, StepKind};

impl Turn<'_> {
    /// Records the compensation of the step at `index`, with the state as the step's `output` leaves it.
    pub fn note_undo(&mut self, index: u32, output: &State) {
        let Some(handler) = self.plan.step(index).and_then(|step| step.compensation.clone()) else { return };
        let mut state = self.flow.state.clone();
        state.merge(output);
        if self.check_storable(&state).is_err() {
            state = self.flow.state.clone();
        }
        self.write(Write::PushUndo(self.flow.id, Undo { step: index, handler, state: state.public().encode().into() }));
    }

    /// Records the compensation of a job that succeeded after its workflow had left the step: one that a rewind has
    /// overtaken, or an item that its step did not wait for.
    pub fn note_superseded_work(&mut self, job: &Job, output: &State) {
        let Some(place) = job.place else { return };
        let late_item = self.plan.step(place.step).and_then(|step| for_each::late_result(step, job, output));
        self.note_undo(place.step, late_item.as_ref().unwrap_or(output));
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
        self.note_undo(self.flow.at.step, output);
    }

    pub fn may_owe_undo(&self) -> bool {
        !self.flow.at.progress.visit.undoable && self.flow.step().is_some_and(|step| step.compensation.is_some())
    }

    /// Returns the output not yet merged into the state, if the visit's records show that the step has done some work.
    pub fn work_so_far(&self) -> Option<State> {
        let progress = &self.flow.at.progress;
        match &self.flow.step()?.kind {
            StepKind::Parallel { .. } => {
                (!progress.visit.done.is_empty() || progress.visit.has_refused_part).then(State::default)
            }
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
            if let Some(output) = self.work_so_far() {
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
        } else if (!cleanup.is_to_be_replaced || cleanup.set_aside.is_empty())
            && std::mem::take(&mut cleanup.parent_awaits)
            && let Some(parent) = self.flow.parent
        {
            let completed = (self.status() == Status::Completed).then(|| self.flow.state.clone());
            self.send(parent.id, Event::ChildCleanedUp { completed });
        }
    }

    /// Applies an attempt of a compensation or the cancel handler. One that throws is retried like a step, and stays as
    /// a buried job after its last attempt. Either way the rest of the clean-up goes on.
    pub fn undo_reported(&mut self, report: &Report) {
        let job = &report.job;
        let is_next_in_line = !self.flow.at.progress.cleanup.set_aside.contains(&job.id);
        self.flow.at.progress.cleanup.set_aside.retain(|&id| id != job.id);
        let keeps_its_turn = match report.outcome {
            Outcome::Returned(_) => {
                settle_callback(report, self.now, self.rules, self.out);
                return if is_next_in_line { self.undo_ended() } else { self.clean_up() };
            }
            // A crash is not the handler's verdict, so even a workflow of one attempt tries again.
            Outcome::Died(_) if job.attempts < DEFAULT_ATTEMPTS => {
                let job = Job { max_attempts: job.max_attempts.max(DEFAULT_ATTEMPTS), ..job.clone() };
                retry_or_bury(&Report { job, policy: None, ..report.clone() }, false, self.now, self.rules, self.out);
                true
            }
            _ => {
                retry_or_bury(report, false, self.now, self.rules, self.out);
                report.outcome.spends_no_attempt()
            }
        };
        if !(is_next_in_line && keeps_its_turn) {
            self.flow.at.progress.cleanup.set_aside.push(job.id);
        }
        if is_next_in_line && !keeps_its_turn {
            self.undo_ended();
        }
    }

    pub fn undos_dismissed(&mut self, jobs: &[JobId]) {
        self.flow.at.progress.cleanup.set_aside.retain(|id| !jobs.contains(id));
        self.clean_up();
    }

    fn undo_ended(&mut self) {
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
        let job = Job { payload: Some(state), place, extras, ..Job::callback(kind, handler.clone(), self.now) };
        self.enqueue(Job {
            max_attempts: if kind == Kind::Undo { self.plan.max_attempts } else { job.max_attempts },
            ..job
        });
    }
}

//! Opening (beginning) a step, merging its output, and moving to the next.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use crate::engine::turn::Turn;
use crate::model::{Entry, Failure, Job, Kind, Logged, State, Status, StepKind, Time, Visit, limits};

/// The most steps that a workflow opens in one transaction before a job takes over. A loop of steps that run no PHP
/// would otherwise never leave its transaction.
const HOPS_PER_TRANSACTION: u32 = 64;
/// History stores the whole state once in this many changes, so that rebuilding a state never reads far back.
const SNAPSHOT_EVERY: u64 = 256;

impl Turn<'_> {
    pub fn begin(&mut self) {
        let snapshot = Some(self.flow.state.clone());
        self.log(Entry { snapshot, ..self.entry(Logged::WorkflowStarted) });
        self.open();
    }

    /// Begins the current step, or completes the workflow if none is left.
    pub fn open(&mut self) {
        *self.hops += 1;
        let overdue = self.rules.deadlines && self.flow.is_past_deadline(self.now);
        let step = self.flow.step().map(|step| &step.kind);
        self.flow.at.progress.visit.unopened = match step {
            None if !overdue => return self.complete(),
            _ if self.status() == Status::Paused => true,
            // The worker that claims the step's job checks the deadline.
            Some(kind) if kind.only_adds_jobs() => false,
            _ if overdue || *self.hops > HOPS_PER_TRANSACTION => {
                self.enqueue_delay(self.now);
                true
            }
            _ => false,
        };
        if self.flow.at.progress.visit.unopened {
            return;
        }
        self.with_step(|turn, step| match &step.kind {
            StepKind::Single { class } => turn.enqueue(turn.job(Kind::Step, class, 0)),
            StepKind::Parallel { handlers } => turn.open_parallel(handlers, &HashSet::new()),
            StepKind::ForEach(each) => turn.open_for_each(step, each),
            StepKind::Repeat(repeat) => turn.open_repeat(repeat),
            StepKind::Delay { delay_seconds } => {
                let until = turn.until(*delay_seconds);
                turn.enqueue_delay(until);
            }
            StepKind::WaitForSignal(_) => turn.open_signal_wait(),
            StepKind::WaitForWorkflows(_) => turn.ask_statuses(true),
            StepKind::RunWorkflow { workflow_name, workflow_definition } => {
                turn.open_child(workflow_name, workflow_definition)
            }
            StepKind::StartWorkflows(start) => turn.open_start(start),
        });
    }

    /// Continues after a retry or a pause, without duplicating the jobs that are still queued or running.
    pub fn reopen(&mut self, live: &HashSet<u32>) {
        if live.is_empty() {
            self.open();
        } else if !self.flow.at.progress.visit.unopened {
            self.with_step(|turn, step| {
                if let StepKind::Parallel { handlers } = &step.kind {
                    turn.open_parallel(handlers, live);
                }
            });
        }
    }

    /// When this visit's delay or wait ends. A retry does not start a delay again.
    pub fn until(&mut self, seconds: u64) -> Time {
        *self.flow.at.progress.visit.until.get_or_insert(self.now.plus_seconds(seconds))
    }

    fn enqueue_delay(&mut self, until: Time) {
        self.enqueue(Job { available_at: until, ..self.job(Kind::Delay, &Arc::from("__queuety_delay"), 0) });
    }

    /// Completes a step that has no single job of its own, and moves to the next.
    pub fn finish_step(&mut self, event: Logged, output: State, cost: u64) {
        self.finish_step_towards(self.flow.at.step + 1, event, output, cost);
    }

    pub fn finish_step_towards(&mut self, next: u32, event: Logged, output: State, cost: u64) {
        if self.expire_if_overdue() {
            return;
        }
        let mut entry = self.step_entry(event);
        match self.absorb(&mut entry, &output, cost, true) {
            Ok(()) => {
                self.log(entry);
                self.leave_for(next);
            }
            Err(failure) => self.fail(failure, None),
        }
    }

    /// Merges output into the state and records it in `entry`. Changes nothing if it would exceed a budget or a limit.
    pub fn absorb(&mut self, entry: &mut Entry, output: &State, cost: u64, ends_step: bool) -> Result<(), Failure> {
        let usage = self.usage_after(cost, ends_step)?;
        let mut state = self.flow.state.clone();
        state.merge_output(output);
        let pruning = self.prune(&mut state, output, ends_step);
        let changed = !output.is_empty() || pruning.as_ref().is_some_and(|pruning| !pruning.removed.is_empty());
        if changed {
            self.check_state_budget(&state)?;
            self.check_storable(&state)?;
            self.flow.set_state(state);
            entry.snapshot = self.flow.at.state_version.is_multiple_of(SNAPSHOT_EVERY).then(|| self.flow.state.clone());
        }
        if let Some(pruning) = pruning {
            self.flow.at.progress.written = pruning.written;
            entry.pruned = pruning.removed;
        }
        self.flow.at.progress.usage = usage;
        entry.output = Some(output.clone());
        entry.merged = true;
        Ok(())
    }

    pub fn check_storable(&self, state: &State) -> Result<(), Failure> {
        limits::state("state", state, self.rules.data_bytes).map_err(|error| self.step_failure(error))
    }

    /// The index of the next step: the one that the output names in `_next_step`, or else the following one.
    pub fn next_step(&self, output: &State) -> Result<u32, Failure> {
        let name = match output.read("_next_step") {
            None | Some(Value::Null) => return Ok(self.flow.at.step + 1),
            Some(Value::String(name)) => name,
            Some(other) => other.to_string(),
        };
        self.position_of(&name)
    }

    pub fn position_of(&self, name: &str) -> Result<u32, Failure> {
        self.plan
            .position_of(name)
            .ok_or_else(|| self.step_failure(format!("It goes to '{name}', and no step has that name.")))
    }

    /// Records the completed step's compensation, and moves to `next`.
    pub fn leave_for(&mut self, next: u32) {
        if !self.flow.at.progress.visit.undoable {
            self.note_undo(self.flow.at.step, &State::default());
        }
        self.move_to(next);
    }

    pub fn move_to(&mut self, step: u32) {
        if self.status().is_waiting() {
            self.set_status(Status::Running);
        }
        self.flow.at.step = step;
        self.next_visit();
        self.open();
    }

    pub fn next_visit(&mut self) {
        self.flow.at.visit += 1;
        self.flow.at.progress.visit = Visit::default();
        *self.need = None;
    }

    pub fn step_failure(&self, cause: impl std::fmt::Display) -> Failure {
        let name = self.flow.step().map_or("", |step| &step.name);
        Failure::new(format!("Step '{name}': {cause}"))
    }
}

//! The rows of the log, from which history is rebuilt.

use std::sync::Arc;
use std::time::Duration;

use super::{Failure, JobId, Json, Kind, MachineId, Notes, Outcome, Report, State, Time, WorkflowId, json};

/// What a row of the log records. One table serves as the log and as each workflow's history.
///
/// A variant marked "history only" is left out of the log that callers see.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Logged {
    /// Never stored: it is derived from the row that ends the attempt, or from a job that is still running.
    Started,
    Completed,
    Failed,
    Buried,
    /// Never stored: it is implied by `Failed`.
    Retried,
    WorkflowStarted,
    WorkflowCompleted,
    WorkflowFailed,
    WorkflowPaused,
    WorkflowResumed,
    WorkflowCancelled,
    WorkflowRewound,
    WorkflowForked,
    WorkflowDeadlineExceeded,
    #[default]
    Debug,
    /// History only: a step completed that has no single job of its own, such as a `parallel()`.
    StepCompleted,
    /// History only: a `for_each` has its results, and its reducer runs next.
    ItemsJoined,
    /// History only.
    WaitBegan,
    /// History only.
    WaitEnded,
    /// History only.
    CallbackCompleted,
    /// History only: an event that is described in full by the row's notes. Used for machines and imported history.
    #[strum(serialize = "told")]
    Explicit,
    /// History only: a snapshot of the state, which is not shown as an event.
    Checkpoint,
}

impl Logged {
    pub fn is_history_only(self) -> bool {
        matches!(
            self,
            Self::StepCompleted
                | Self::ItemsJoined
                | Self::WaitBegan
                | Self::WaitEnded
                | Self::CallbackCompleted
                | Self::Explicit
                | Self::Checkpoint
        )
    }
}

/// One row of the log.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub id: u64,
    pub event: Logged,
    pub workflow: Option<WorkflowId>,
    pub machine: Option<MachineId>,
    pub step: Option<u32>,
    /// The item's index, if the row is about an item of a `for_each`.
    pub branch: Option<u32>,
    pub job: Option<JobId>,
    pub kind: Option<Kind>,
    pub handler: Arc<str>,
    pub queue: Arc<str>,
    pub attempt: Option<u32>,
    pub duration_ms: Option<u32>,
    pub memory_kb: Option<u32>,
    pub failure: Option<Failure>,
    pub context: Option<Json>,
    /// What the step returned.
    pub output: Option<State>,
    /// Whether `output` was merged into the state. That of a step that ended after its workflow is not.
    pub merged: bool,
    /// The keys that pruning removed after the merge.
    pub pruned: Vec<Arc<str>>,
    /// The whole state afterwards, stored only now and then.
    pub snapshot: Option<State>,
    /// Fields that override the usual ones when the row is shown as a history event.
    pub notes: Option<State>,
    pub at: Time,
}

impl Entry {
    /// The key of a note that holds an event's input without the state, so that the state is not stored twice. History
    /// adds the state before the event back, under `state`.
    pub const INPUT_BESIDE_STATE: &str = "input_beside_state";

    pub fn began(&self) -> Time {
        self.at - Duration::from_millis(self.duration_ms.unwrap_or(0).into())
    }

    /// How many timeline events this row is shown as. A step's attempt is two: its start and its end.
    pub fn shown(&self) -> u8 {
        let of_step = self.workflow.is_some() && self.kind.is_some_and(|kind| !kind.is_callback());
        match self.event {
            // This delay job is no step: it only deferred its workflow to a later transaction.
            Logged::Completed if self.kind == Some(Kind::Delay) && !self.merged => 0,
            _ if self.is_without_attempt() => 0,
            Logged::Completed | Logged::Failed | Logged::Buried if of_step => 2,
            Logged::Started if of_step => 1,
            Logged::StepCompleted | Logged::WaitBegan | Logged::WaitEnded | Logged::Explicit => 1,
            _ => 0,
        }
    }

    /// Whether the row is about a job that was buried by hand while it waited.
    pub fn is_without_attempt(&self) -> bool {
        self.event == Logged::Buried && self.attempt.is_none()
    }

    pub fn changes_state(&self) -> bool {
        self.merged && !(self.pruned.is_empty() && self.output.as_ref().is_none_or(State::is_empty))
    }

    /// Updates `state` from what it was before this row to what it was after.
    pub fn apply_to(&self, state: &mut State) {
        if let Some(snapshot) = &self.snapshot {
            *state = snapshot.clone();
        } else if self.changes_state() {
            // Only a job's handler may write private keys.
            let merge = if self.job.is_some() { State::merge_output } else { State::merge };
            self.output.iter().for_each(|output| merge(state, output));
            self.pruned.iter().for_each(|key| state.remove(key));
        }
    }

    /// Builds the single row that records an attempt.
    pub fn of_attempt(event: Logged, report: &Report, at: Time) -> Self {
        let job = &report.job;
        let ran = !matches!(report.outcome, Outcome::Stopped { was_running: false, .. });
        Self {
            event,
            workflow: job.workflow(),
            step: job.place.map(|place| place.step),
            job: Some(job.id),
            kind: Some(job.kind),
            handler: job.handler.clone(),
            queue: job.queue.clone(),
            attempt: ran.then_some(job.attempts),
            duration_ms: ran.then(|| report.took_ms()),
            context: report
                .notes
                .as_ref()
                .and_then(|notes| notes.skipped.as_ref())
                .map(|why| json(&State::of("skipped", why))),
            branch: job.place.filter(|_| job.kind == Kind::Item).map(|place| place.branch),
            notes: report.notes.as_deref().filter(|_| job.place.is_some()).map(Notes::to_state),
            memory_kb: report.memory_kb,
            failure: report.outcome.failure().cloned(),
            at,
            ..Self::default()
        }
    }
}

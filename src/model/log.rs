//! The rows of the log, from which history is rebuilt.

use std::sync::Arc;
use std::time::Duration;

use super::{Failure, JobId, Json, Kind, MachineId, Notes, Report, State, Time, WorkflowId};

/// What a row of the log records. One table serves as the log and as each workflow's history.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Logged {
    /// Never stored: it is implied by the row that ends the attempt.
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
    /// History only: a step ended that no single job stands for.
    StepCompleted,
    /// History only: a `for_each` has its results, and its reducer runs next.
    ItemsJoined,
    /// History only.
    WaitBegan,
    /// History only.
    WaitEnded,
    /// History only.
    CallbackCompleted,
    /// History only: its notes spell the event out. That of a machine, or one that was imported.
    #[strum(serialize = "told")]
    Explicit,
    /// History only: it holds a snapshot, and shows nothing.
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

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub id: u64,
    pub event: Logged,
    pub workflow: Option<WorkflowId>,
    pub machine: Option<MachineId>,
    pub step: Option<u32>,
    /// The index of an item.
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
    /// Whether `output` became part of the state. A late step's does not.
    pub merged: bool,
    /// The keys that pruning then removed.
    pub pruned: Vec<Arc<str>>,
    /// The whole state afterwards, stored only now and then.
    pub snapshot: Option<State>,
    /// Values that its event shows in place of the usual ones.
    pub notes: Option<State>,
    pub at: Time,
}

impl Entry {
    /// The note for an input that is the state before, under `state`, beside the keys that this holds.
    pub const INPUT_BESIDE_STATE: &str = "input_beside_state";

    pub fn began(&self) -> Time {
        self.at - Duration::from_millis(self.duration_ms.unwrap_or(0).into())
    }

    /// How many events of a timeline it stands for.
    pub fn shown(&self) -> u8 {
        let of_step = self.workflow.is_some() && self.kind.is_some_and(|kind| !kind.is_callback());
        match self.event {
            // A delay that only let its workflow leave a transaction.
            Logged::Completed if self.kind == Some(Kind::Delay) && !self.merged => 0,
            Logged::Completed | Logged::Failed | Logged::Buried if of_step => 2,
            Logged::Started if of_step => 1,
            Logged::StepCompleted | Logged::WaitBegan | Logged::WaitEnded | Logged::Explicit => 1,
            _ => 0,
        }
    }

    pub fn changes_state(&self) -> bool {
        self.merged && !(self.pruned.is_empty() && self.output.as_ref().is_none_or(State::is_empty))
    }

    /// Turns the state before it into the state after it.
    pub fn apply_to(&self, state: &mut State) {
        if let Some(snapshot) = &self.snapshot {
            *state = snapshot.clone();
        } else if self.changes_state() {
            self.output.iter().for_each(|output| state.merge(output));
            self.pruned.iter().for_each(|key| state.remove(key));
        }
    }

    /// The one row that records an attempt.
    pub fn of_attempt(event: Logged, report: &Report, at: Time) -> Self {
        let job = &report.job;
        Self {
            event,
            workflow: job.workflow(),
            step: job.place.map(|place| place.step),
            job: Some(job.id),
            kind: Some(job.kind),
            handler: job.handler.clone(),
            queue: job.queue.clone(),
            attempt: Some(job.attempts),
            duration_ms: Some(report.took_ms()),
            branch: job.place.filter(|_| job.kind == Kind::Item).map(|place| place.branch),
            notes: report.notes.as_deref().filter(|_| job.place.is_some()).map(Notes::to_state),
            memory_kb: report.memory_kb,
            failure: report.outcome.failure().cloned(),
            at,
            ..Self::default()
        }
    }
}

use std::sync::Arc;

use super::{Failure, JobId, Json, Kind, Report, State, Time, WorkflowId};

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
}

impl Logged {
    pub fn is_history_only(self) -> bool {
        matches!(
            self,
            Self::StepCompleted | Self::ItemsJoined | Self::WaitBegan | Self::WaitEnded | Self::CallbackCompleted
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub id: u64,
    pub event: Logged,
    pub workflow: Option<WorkflowId>,
    pub step: Option<u32>,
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
    pub at: Time,
}

impl Entry {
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
            duration_ms: Some(report.took.as_millis().try_into().unwrap_or(u32::MAX)),
            memory_kb: report.memory_kb,
            failure: report.outcome.failure().cloned(),
            at,
            ..Self::default()
        }
    }
}

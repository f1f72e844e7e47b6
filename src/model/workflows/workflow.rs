//! The workflow record: one run of a plan, with its status and position.

use std::sync::Arc;

use crate::model::{Patch, Plan, Progress, State, Step, Time, WorkflowId};

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Completed,
    Failed,
    Paused,
    WaitingForSignal,
    WaitingForWorkflows,
    Cancelled,
}

impl Status {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }

    /// Whether the workflow has ended for good. A failed one has not, since it can still be retried or cancelled.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Cancelled)
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::WaitingForSignal | Self::WaitingForWorkflows)
    }
}

/// The placeholder id of a workflow that has begun before its row is inserted.
pub const UNNUMBERED: WorkflowId = u64::MAX;

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub id: WorkflowId,
    pub name: Arc<str>,
    pub plan: Arc<Plan>,
    pub parent: Option<Parent>,
    pub idempotency_key: Option<Arc<str>>,
    pub started_at: Time,
    pub at: Position,
    pub state: State,
    /// Why the stored row could not be read, if it could not. Such a workflow can only fail.
    pub damage: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parent {
    pub id: WorkflowId,
    pub step: u32,
}

/// Everything that changes as a workflow runs, apart from its state: its status, its current step, its timers and its
/// [`Progress`]. A workflow's row is written only if this has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Position {
    pub status: Status,
    pub step: u32,
    /// The number of the current visit, which is one pass through a step. It rises with each move to a step, so that a
    /// loop never meets an earlier round's jobs or results.
    pub visit: u64,
    /// A counter that rises with each change of the state, so that a cached copy can be checked without reading the
    /// state again.
    pub state_version: u64,
    pub patch: Patch,
    pub deadline: Option<Time>,
    /// When a warning or a wait's time-out is next due.
    pub alarm: Option<Time>,
    pub ended_at: Option<Time>,
    pub error: Option<String>,
    pub progress: Progress,
}

impl Workflow {
    /// Creates a workflow at its first step. It gets its id when it is stored.
    pub fn new(plan: Arc<Plan>, state: State, now: Time) -> Self {
        let at = Position { visit: 1, deadline: plan.deadline_from(now), ..Position::default() };
        Self { name: plan.name.clone(), plan, started_at: now, at, state, ..Self::default() }
    }

    pub fn set_state(&mut self, state: State) {
        self.at.state_version += 1;
        self.at.patch.follow(&self.state, &state);
        self.state = state;
    }

    pub fn step(&self) -> Option<&Step> {
        self.plan.step(self.at.step)
    }

    pub fn is_at_wait(&self) -> bool {
        self.step().is_some_and(Step::is_wait)
    }

    pub fn is_past_deadline(&self, now: Time) -> bool {
        self.at.deadline.is_some_and(|deadline| deadline <= now)
    }
}

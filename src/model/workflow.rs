use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Patch, Plan, State, Step, Time, WorkflowId, is_default};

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

    /// Unlike a failure, these leave nothing to retry or to cancel.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Cancelled)
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::WaitingForSignal | Self::WaitingForWorkflows)
    }
}

/// One run of a plan.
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

/// All that changes as a workflow runs, apart from its state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Position {
    pub status: Status,
    pub step: u32,
    /// Rises with each move to a step, so that a loop never meets an earlier round's jobs or results.
    pub visit: u64,
    /// Rises with each change of the state, so that a copy of it can be trusted without reading it again.
    pub state_version: u64,
    pub patch: Patch,
    pub deadline: Option<Time>,
    /// When a warning or a wait's time-out is next due.
    pub alarm: Option<Time>,
    pub ended_at: Option<Time>,
    pub error: Option<String>,
    pub progress: Progress,
}

/// The engine's bookkeeping. It stays empty, and so costs nothing, for a plain chain of steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    #[serde(skip_serializing_if = "is_default")]
    pub visit: Visit,
    /// How often each repeat step has jumped back since it last fell through.
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: BTreeMap<u32, u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub groups: BTreeMap<Arc<str>, Vec<WorkflowId>>,
    /// Counted only under a budget.
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Usage,
    /// The keys that recent steps wrote, oldest first. Kept only for pruning.
    #[serde(skip_serializing_if = "is_default")]
    pub written: VecDeque<Vec<Arc<str>>>,
    #[serde(skip_serializing_if = "is_default")]
    pub clock_stopped_at: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub warned: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub unwinding: Unwinding,
}

/// What is known about the current visit to a step. It is forgotten on the move to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Visit {
    /// The workflow has reached the step, but has not begun it.
    #[serde(skip_serializing_if = "is_default")]
    pub unopened: bool,
    /// When a delay ends, or a wait times out.
    #[serde(skip_serializing_if = "is_default")]
    pub until: Option<Time>,
    /// The parallel branches that have succeeded.
    #[serde(skip_serializing_if = "is_default")]
    pub done: Vec<u32>,
    /// A `for_each` has its results, and its reducer is what remains.
    #[serde(skip_serializing_if = "is_default")]
    pub reducing: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub child: Option<WorkflowId>,
    /// Workflows that were started, though the state could not take their ids.
    #[serde(skip_serializing_if = "is_default")]
    pub started: Option<Vec<WorkflowId>>,
    /// The step ended after its workflow did, and its compensation has been noted.
    #[serde(skip_serializing_if = "is_default")]
    pub undoable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub transitions: u64,
    pub cost_units: u64,
    pub started_workflows: u64,
}

/// How far the clean-up after a failure or a cancel has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unwinding {
    /// Completed steps are to be undone.
    pub compensates: bool,
    /// At least one was, so the workflow can't be retried.
    pub compensated: bool,
    /// A compensation or the cancel handler is queued or running.
    pub busy: bool,
    pub owes_cancel_handler: bool,
    pub awaits_child: bool,
    pub parent_awaits: bool,
    /// A parent's failure ended it, so no caller waits, and it can let its running step end first.
    pub patient: bool,
}

impl Workflow {
    /// A workflow at its first step. It gets its id when it is stored.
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

    pub fn is_past_deadline(&self, now: Time) -> bool {
        self.at.deadline.is_some_and(|deadline| deadline <= now)
    }
}

//! What the engine remembers about a workflow between its turns. It is one JSON column.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{JobId, Time, WorkflowId, is_default};

/// The engine's bookkeeping for one workflow, kept apart from the user's state: loop counts, budget usage, clean-up and
/// so on. For a plain chain of steps it stays empty, and so costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    #[serde(skip_serializing_if = "is_default")]
    pub visit: Visit,
    /// How often each repeat step has jumped back since it last fell through.
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: BTreeMap<u32, u32>,
    #[serde(rename = "groups", skip_serializing_if = "is_default")]
    pub workflow_groups: BTreeMap<Arc<str>, Vec<WorkflowId>>,
    /// What the workflow has used of its budget. Counted only if it has one.
    #[serde(skip_serializing_if = "is_default")]
    pub usage: BudgetUsage,
    /// The keys that recent steps wrote, oldest first. Kept only for pruning.
    #[serde(skip_serializing_if = "is_default")]
    pub written: VecDeque<Vec<Arc<str>>>,
    #[serde(skip_serializing_if = "is_default")]
    pub clock_stopped_at: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub warned: bool,
    #[serde(rename = "unwinding", skip_serializing_if = "is_default")]
    pub cleanup: Cleanup,
}

/// The engine's bookkeeping for the current visit. It is reset when the next visit begins.
///
/// A visit is one pass through a step. A loop that returns to a step begins a new visit, while a retry stays in the
/// same one, and so keeps what has succeeded.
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
    /// The workflows that the step started before it failed to finish, as when their ids did not fit into the state. A
    /// retry reuses them.
    #[serde(skip_serializing_if = "is_default")]
    pub started: Option<Vec<WorkflowId>>,
    /// The wait may be part of a cycle, so it is checked again whenever an awaited workflow fails.
    #[serde(rename = "encircled", skip_serializing_if = "is_default")]
    pub in_cycle: bool,
    /// The step did its work though the workflow did not move past it, and its compensation has been recorded.
    #[serde(skip_serializing_if = "is_default")]
    pub undoable: bool,
    /// A parallel branch or an item did its work, though its output was refused.
    #[serde(skip_serializing_if = "is_default")]
    pub has_refused_part: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub signals_seen: Option<SignalsSeen>,
}

/// What a wait has made of the signals so far, so that each new one costs the same however many came before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SignalsSeen {
    pub last_id: u64,
    /// The ids and names of those that the wait will use.
    pub matched: Vec<(u64, Arc<str>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BudgetUsage {
    pub transitions: u64,
    pub cost_units: u64,
    pub started_workflows: u64,
}

/// The progress of the clean-up that follows a failure or a cancel: first the child workflow's own clean-up, then the
/// compensations, then the cancel handler.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cleanup {
    /// Completed steps are to be undone.
    pub compensates: bool,
    /// At least one compensation has been queued, so the workflow can't be retried.
    pub compensated: bool,
    /// A compensation or the cancel handler is queued or running.
    pub busy: bool,
    /// The cancel handler, if there is one, has yet to be queued.
    pub owes_cancel_handler: bool,
    /// The child workflow has yet to finish its clean-up.
    pub awaits_child: bool,
    /// The parent workflow must be told when this clean-up ends.
    pub parent_awaits: bool,
    /// The clean-up lets the running step end first. Set when a parent's failure cancelled the workflow, since no
    /// caller is then waiting.
    pub patient: bool,
    /// The parent is being retried, and will replace this workflow. It is told only once no compensation is set aside,
    /// since one could otherwise undo the work of the replacement.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_to_be_replaced: bool,
    /// The jobs of compensations that have thrown. They are retried while the rest of the clean-up goes on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub set_aside: Vec<JobId>,
}

impl Cleanup {
    /// Whether any clean-up is still to run, here or in the workflow's child or parent.
    pub fn is_under_way(&self) -> bool {
        self.busy || self.awaits_child || self.parent_awaits
    }
}

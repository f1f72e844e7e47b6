//! What the engine remembers about a workflow between its turns. It is one JSON column.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Time, WorkflowId, is_default};

/// It stays empty, and so costs nothing, for a plain chain of steps.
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
    /// Counted only under a budget.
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
    /// Its wait may be part of a cycle, so it counts again whenever one of its workflows fails.
    #[serde(rename = "encircled", skip_serializing_if = "is_default")]
    pub in_cycle: bool,
    /// The step ended after its workflow did, and its compensation has been noted.
    #[serde(skip_serializing_if = "is_default")]
    pub undoable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BudgetUsage {
    pub transitions: u64,
    pub cost_units: u64,
    pub started_workflows: u64,
}

/// How far the clean-up after a failure or a cancel has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cleanup {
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

impl Cleanup {
    /// Whether any of it is still to run, here or in the workflow's child or parent.
    pub fn is_under_way(&self) -> bool {
        self.busy || self.awaits_child || self.parent_awaits
    }
}

//! The stored facts that the engine is given, besides the workflows themselves.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::{JobId, State, Status, Time, WorkflowId};

/// Identifies a visit: one pass of a workflow through a step. Jobs, item results and used signals belong to a visit, so
/// a loop never meets those of an earlier round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VisitId {
    pub workflow: WorkflowId,
    pub visit: u64,
}

/// How one item of a `for_each` ended.
#[derive(Clone, Debug)]
pub struct BranchResult {
    pub branch: u32,
    pub job: JobId,
    /// The item's output as JSON, or its error message.
    pub result: Result<String, String>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub id: u64,
    pub name: Arc<str>,
    pub payload: State,
}

#[derive(Clone, Debug)]
pub struct StatusRow {
    pub status: Status,
    pub ended_at: Option<Time>,
    pub error: Option<String>,
}

/// A completed step's compensation, with the public state as that step left it.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Undo {
    pub step: u32,
    pub handler: Arc<str>,
    pub state: Arc<str>,
}

/// The workflows that wait for a given one with no time-out, directly or through others. Used to detect cycles.
#[derive(Debug, Default)]
pub struct Upstream {
    /// Their ids, and that of the given workflow.
    pub members: HashSet<WorkflowId>,
    /// The waits of the other members. They are loaded only once the given workflow's stored watches close a cycle.
    pub waits: Vec<OpenWait>,
}

/// A wait for workflows that is not yet satisfied.
#[derive(Debug)]
pub struct OpenWait {
    pub at: VisitId,
    /// How many more of the awaited workflows must complete.
    pub needed: usize,
    /// The awaited workflows that have not ended.
    pub unfinished: Vec<WorkflowId>,
}

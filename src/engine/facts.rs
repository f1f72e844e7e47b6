//! The stored facts that the engine is told of, besides the workflows themselves.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::{JobId, State, Status, Time, WorkflowId};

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
    /// Its output as JSON, or its error message.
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

/// The workflows that wait for one, however indirectly, and with no time-out.
#[derive(Debug, Default)]
pub struct Upstream {
    /// With that workflow itself.
    pub members: HashSet<WorkflowId>,
    /// The waits of the others. They are read only once its own stored watches close a cycle.
    pub waits: Vec<OpenWait>,
}

#[derive(Debug)]
pub struct OpenWait {
    pub at: VisitId,
    /// How many more of its workflows must complete.
    pub needed: usize,
    /// Those of them that have not ended.
    pub unfinished: Vec<WorkflowId>,
}

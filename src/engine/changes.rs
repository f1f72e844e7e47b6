//! What a round of decisions wants written. The store writes it in the order of the fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BranchResult, Undo, VisitId};
use crate::model::{Entry, Gate, Job, JobId, JobStatus, Report, State, WorkflowId};

#[derive(Debug, Default)]
pub struct Changes {
    pub completed: Vec<JobId>,
    pub requeued: Vec<Requeue>,
    /// With the reason.
    pub buried: Vec<(Job, String)>,
    /// Callbacks leave no row behind.
    pub deleted: Vec<JobId>,
    pub new_jobs: Vec<Job>,
    pub results: Vec<(VisitId, BranchResult)>,
    pub writes: Vec<Write>,
    pub entries: Vec<Entry>,
    /// What became of jobs that belong to no workflow, for their batches, followers and unique keys.
    pub settled: Vec<(Job, JobStatus)>,
    /// Jobs whose places at gates are free again.
    pub released: Vec<JobId>,
    /// Streams that are complete, whose chunks can go.
    pub streamed: Vec<JobId>,
    /// The attempts of machines' actions, and what became of their jobs.
    pub acted: Vec<(Report, JobStatus)>,
}

/// A job that goes back to its queue, with its attempts and due time as they now are.
#[derive(Debug)]
pub struct Requeue {
    pub job: Job,
    /// Its workflow is paused, so no worker may claim it.
    pub held: bool,
    pub parked: Option<Gate>,
    pub error: Option<String>,
}

/// A countdown that spares a workflow from being read each time one of its items, or one of the workflows
/// it waits for, ends. It may run out early, never late: the engine then counts for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub successes: i64,
    pub failures: i64,
}

impl Tally {
    /// Runs out when `needed` have succeeded, or when so many have failed that they can't.
    pub fn remaining(total: usize, needed: usize, succeeded: usize, failed: usize) -> Self {
        Self { successes: needed as i64 - succeeded as i64, failures: total as i64 - needed as i64 - failed as i64 }
    }

    pub fn has_run_out(self) -> bool {
        self.successes <= 0 || self.failures < 0
    }
}

/// What to take off each visit's [`Tally`]. It is ordered, so that workers lock tallies in one order.
#[derive(Debug, Default)]
pub struct Counts(pub BTreeMap<VisitId, Tally>);

impl Counts {
    pub fn add(&mut self, visit: VisitId, succeeded: bool) {
        let count = self.0.entry(visit).or_default();
        *if succeeded { &mut count.successes } else { &mut count.failures } += 1;
    }
}

#[derive(Debug)]
pub enum Write {
    /// Buries the visit's queued jobs, with the reason.
    DropJobs(VisitId, &'static str),
    HoldJobs(VisitId),
    ReleaseJobs(VisitId),
    AddSignal {
        workflow: WorkflowId,
        name: Arc<str>,
        payload: State,
    },
    UseSignals(VisitId, Vec<u64>),
    SetTally(VisitId, Tally),
    /// Counts these workflows' ends on the visit's tally. With `required`, it has no time-out, and so can go on
    /// only through them.
    Watch {
        waiter: VisitId,
        ids: Vec<WorkflowId>,
        required: bool,
    },
    ForgetFailedItems(VisitId),
    /// Removes the workflow's tally, with its watches and item results.
    ClearTally(WorkflowId),
    PushUndo(WorkflowId, Undo),
}

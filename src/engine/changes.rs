//! The database writes that the engine's decisions call for.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BranchResult, Undo, VisitId};
use crate::model::{Entry, Gate, Job, JobId, JobStatus, Report, State, WorkflowId};

/// The writes that one round of decisions calls for, apart from the workflows' own rows. The engine only collects them.
/// The store writes the fields from `completed` to `writes` in the order given here.
#[derive(Debug, Default)]
pub struct Changes {
    pub completed: Vec<JobId>,
    pub requeued: Vec<Requeue>,
    /// Jobs to bury, each with the reason.
    pub buried: Vec<(Job, String)>,
    /// Callback jobs that have ended. Their rows are deleted, not kept.
    pub deleted: Vec<JobId>,
    pub new_jobs: Vec<Job>,
    pub results: Vec<(VisitId, BranchResult)>,
    pub writes: Vec<Write>,
    pub entries: Vec<Entry>,
    /// The new status of each job outside a workflow, for updating its batch, its dependent jobs and its unique key.
    pub settled: Vec<(Job, JobStatus)>,
    /// Jobs whose places at gates are free again.
    pub released: Vec<JobId>,
    /// Streaming jobs that have completed, whose stored chunks can be deleted.
    pub streamed: Vec<JobId>,
    /// The attempts of machines' actions, each with its job's new status.
    pub acted: Vec<(Report, JobStatus)>,
}

/// A job that goes back to its queue, with its attempts and due time as they now are.
#[derive(Debug)]
pub struct Requeue {
    pub job: Job,
    /// The job's workflow is paused, so no worker may claim it.
    pub held: bool,
    /// The full gate in whose line the job must wait.
    pub parked: Option<Gate>,
    pub error: Option<String>,
}

/// A stored countdown of the successes that a step still needs, and of the failures that it can still tolerate.
///
/// Each item or awaited workflow that ends counts it down, so the waiting workflow need not be loaded until it runs
/// out. It may run out early but never late, since the engine then counts the real results.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub successes: i64,
    pub failures: i64,
}

impl Tally {
    /// A tally that runs out when `needed` have succeeded, or when too many have failed for that to be possible.
    pub fn remaining(total: usize, needed: usize, succeeded: usize, failed: usize) -> Self {
        Self { successes: needed as i64 - succeeded as i64, failures: total as i64 - needed as i64 - failed as i64 }
    }

    pub fn has_run_out(self) -> bool {
        self.successes <= 0 || self.failures < 0
    }
}

/// The amounts to subtract from each visit's [`Tally`]. They are sorted, so that all workers lock tallies in the same
/// order.
#[derive(Debug, Default)]
pub struct Counts(pub BTreeMap<VisitId, Tally>);

impl Counts {
    pub fn add(&mut self, visit: VisitId, succeeded: bool) {
        let count = self.0.entry(visit).or_default();
        *if succeeded { &mut count.successes } else { &mut count.failures } += 1;
    }
}

/// The less common writes, which have no field of their own in [`Changes`].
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
    /// Makes the end of each of these workflows count down the waiter's tally. `required` means that the wait has no
    /// time-out, so that only these workflows can end it.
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

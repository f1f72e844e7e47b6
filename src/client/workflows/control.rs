//! A caller's commands to a workflow: pause, resume, retry, cancel, signal and the like.

use crate::engine::{Command, Event, Ledger, Reply, VisitId};
use crate::model::{Job, JobId, Result, Settings, WorkerId, WorkflowId, limits};
use crate::refuse;
use crate::store::tables::workers::{self, Identity};
use crate::store::tables::{jobs, undos, workflows};
use crate::store::{Lock, SqlRecords, Store};

pub fn command(store: &mut Store, settings: &Settings, id: WorkflowId, command: &Command) -> Result<()> {
    store.transact(|store| {
        if let Command::Signal { payload, .. } = command {
            limits::state("signal's data", payload, store.data_bytes())?;
        }
        apply(store, settings, id, None, |ledger, _| ledger.command(id, command.clone())).map(drop)
    })
}

/// Checks a person's reply and sends it, under one lock on the workflow.
pub fn reply(store: &mut Store, settings: &Settings, id: WorkflowId, reply: &Reply) -> Result<()> {
    store.transact(|store| {
        limits::state("signal's data", &reply.payload, store.data_bytes())?;
        apply(store, settings, id, None, |ledger, records| ledger.reply(records, id, reply)).map(drop)
    })
}

/// Gives the compensations that have failed their attempts again, and returns how many there are.
pub fn retry_compensations(store: &mut Store, id: WorkflowId) -> Result<usize> {
    with_failed_compensations(store, id, jobs::revive)
}

/// Forgets the compensations that have failed, as when a person has done their work, and returns how many there were.
pub fn dismiss_compensations(store: &mut Store, settings: &Settings, id: WorkflowId) -> Result<usize> {
    with_failed_compensations(store, id, |store, failed| {
        jobs::delete_rows(store, failed)?;
        apply(store, settings, id, None, |ledger, _| {
            ledger.apply(id, Event::UndosDismissed(failed.to_vec()));
            Ok(())
        })
        .map(drop)
    })
}

fn with_failed_compensations(
    store: &mut Store,
    id: WorkflowId,
    act: impl Fn(&mut Store, &[JobId]) -> Result<()>,
) -> Result<usize> {
    store.transact(|store| {
        let flow = workflows::one(store, id, Lock::Update)?;
        let owed = undos::owed(store, &[&flow])?.remove(&id).unwrap_or_default();
        let failed: Vec<_> = owed.iter().filter_map(|owed| owed.failed_job).collect();
        if failed.is_empty() {
            refuse!("Workflow {id} has no compensation that has used up its attempts.");
        }
        act(store, &failed).map(|()| failed.len())
    })
}

/// Whether a workflow that has ended, or a child that was cancelled with it, has clean-up that has yet to succeed.
pub fn owes_clean_up(store: &mut Store, id: WorkflowId) -> Result<bool> {
    store.retry_idempotent(|store| {
        let mut next = Some(id);
        while let Some(flow) = workflows::load(store, next.as_slice(), Lock::None)?.pop() {
            let visit = VisitId { workflow: flow.id, visit: flow.at.visit };
            let is_compensated = flow.step().is_some_and(|step| step.compensation.is_some());
            if !undos::owed(store, &[&flow])?.is_empty()
                || (is_compensated && !jobs::live_branches(store, visit)?.is_empty())
            {
                return Ok(true);
            }
            next = flow.at.progress.visit.child;
        }
        Ok(false)
    })
}

/// The clean-up jobs that a cancel has claimed for its caller, who must now run them as this worker.
pub struct ClaimedCleanup {
    pub worker: WorkerId,
    pub jobs: Vec<Job>,
}

pub fn cancel(
    store: &mut Store,
    settings: &Settings,
    id: WorkflowId,
    caller: &Identity,
) -> Result<Option<ClaimedCleanup>> {
    with_claimed_cleanup(store, caller, |store, worker| {
        apply(store, settings, id, worker, |ledger, _| ledger.command(id, Command::Cancel))
    })
}

/// Registers the caller as a worker, and runs `work` in the same transaction. `work` returns the jobs that it has
/// claimed for that worker. It gets no worker where the clean-up must wait: in a transaction that the caller may yet
/// roll back, and on a copy of the site.
pub fn with_claimed_cleanup(
    store: &mut Store,
    caller: &Identity,
    work: impl Fn(&mut Store, Option<WorkerId>) -> Result<Vec<Job>>,
) -> Result<Option<ClaimedCleanup>> {
    store.transact(|store| {
        if store.db.is_nested() || store.is_copy() {
            return work(store, None).map(|_| None);
        }
        let worker = workers::register(store, caller)?;
        let jobs = work(store, Some(worker))?;
        if jobs.is_empty() {
            return workers::delete(store, worker).map(|()| None);
        }
        Ok(Some(ClaimedCleanup { worker, jobs }))
    })
}

fn apply(
    store: &mut Store,
    settings: &Settings,
    id: WorkflowId,
    cleanup_worker: Option<WorkerId>,
    decide: impl FnOnce(&mut Ledger, &mut SqlRecords) -> Result<()>,
) -> Result<Vec<Job>> {
    let flow = workflows::one(store, id, Lock::Update)?;
    let mut ledger = crate::client::ledger(store, settings);
    ledger.open([flow]);
    let mut records = SqlRecords::new(store, cleanup_worker);
    decide(&mut ledger, &mut records)?;
    crate::client::follow_up::settle(&mut ledger, &mut records)?;
    records.claimed_jobs()
}

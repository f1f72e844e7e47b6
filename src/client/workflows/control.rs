//! A caller's commands to a workflow: pause, resume, retry, cancel, signal and the like.

use crate::engine::{Command, HumanReply};
use crate::model::{Job, Result, Settings, State, WorkerId, Workflow, WorkflowId, limits};
use crate::store::tables::workers::{self, Identity};
use crate::store::tables::workflows;
use crate::store::{Lock, SqlRecords, Store};

pub fn command(store: &mut Store, settings: &Settings, id: WorkflowId, command: &Command) -> Result<()> {
    store.transact(|store| apply(store, settings, id, None, |_| command.clone()).map(drop))
}

/// Sends a person's reply, as the signal that the workflow expects for it.
pub fn reply(store: &mut Store, settings: &Settings, id: WorkflowId, reply: HumanReply, payload: &State) -> Result<()> {
    let signal = |flow: &Workflow| Command::Signal { name: reply.signal_for(flow), payload: payload.clone() };
    store.transact(|store| apply(store, settings, id, None, signal).map(drop))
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
    with_claimed_cleanup(store, caller, |store, worker| apply(store, settings, id, Some(worker), |_| Command::Cancel))
}

/// Registers the caller as a worker, and runs `work` in the same transaction.
/// `work` returns the jobs that it has claimed for that worker.
pub fn with_claimed_cleanup(
    store: &mut Store,
    caller: &Identity,
    work: impl Fn(&mut Store, WorkerId) -> Result<Vec<Job>>,
) -> Result<Option<ClaimedCleanup>> {
    store.transact(|store| {
        let worker = workers::register(store, caller)?;
        let jobs = work(store, worker)?;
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
    command: impl Fn(&Workflow) -> Command,
) -> Result<Vec<Job>> {
    let flow = workflows::one(store, id, Lock::Update)?;
    let command = command(&flow);
    if let Command::Signal { payload, .. } = &command {
        limits::state("signal's data", payload, store.data_bytes())?;
    }
    let mut ledger = crate::client::ledger(store, settings);
    ledger.open([flow]);
    ledger.command(id, command)?;
    let mut records = SqlRecords::new(store, cleanup_worker);
    crate::client::follow_up::settle(&mut ledger, &mut records)?;
    records.claimed_jobs()
}

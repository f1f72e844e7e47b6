//! A caller's commands to a workflow: pause, resume, retry, cancel, signal and the like.

use crate::engine::{Command, HumanReply};
use crate::model::{Job, Result, Settings, State, WorkerId, Workflow, WorkflowId, limits};
use crate::store::tables::workers::{self, Identity};
use crate::store::tables::workflows::{self, Lock};
use crate::store::{Db, SqlRecords};

pub fn command(db: &mut Db, settings: &Settings, id: WorkflowId, command: &Command) -> Result<()> {
    db.transact(|db| apply(db, settings, id, None, |_| command.clone()).map(drop))
}

/// Sends the signal that the workflow takes for a person's reply.
pub fn reply(db: &mut Db, settings: &Settings, id: WorkflowId, reply: HumanReply, payload: &State) -> Result<()> {
    let signal = |flow: &Workflow| Command::Signal { name: reply.signal_for(flow), payload: payload.clone() };
    db.transact(|db| apply(db, settings, id, None, signal).map(drop))
}

/// The clean-up that a cancel's caller has claimed, and must now run as this worker.
pub struct ClaimedCleanup {
    pub worker: WorkerId,
    pub jobs: Vec<Job>,
}

pub fn cancel(db: &mut Db, settings: &Settings, id: WorkflowId, caller: &Identity) -> Result<Option<ClaimedCleanup>> {
    with_claimed_cleanup(db, caller, |db, worker| apply(db, settings, id, Some(worker), |_| Command::Cancel))
}

/// `work` is a transaction that returns the jobs it has claimed for the given worker.
pub fn with_claimed_cleanup(
    db: &mut Db,
    caller: &Identity,
    work: impl Fn(&mut Db, WorkerId) -> Result<Vec<Job>>,
) -> Result<Option<ClaimedCleanup>> {
    db.transact(|db| {
        let worker = workers::register(db, caller)?;
        let jobs = work(db, worker)?;
        if jobs.is_empty() {
            return workers::delete(db, worker).map(|()| None);
        }
        Ok(Some(ClaimedCleanup { worker, jobs }))
    })
}

fn apply(
    db: &mut Db,
    settings: &Settings,
    id: WorkflowId,
    cleanup_worker: Option<WorkerId>,
    command: impl Fn(&Workflow) -> Command,
) -> Result<Vec<Job>> {
    let flow = workflows::one(db, id, Lock::Wait)?;
    let command = command(&flow);
    if let Command::Signal { payload, .. } = &command {
        limits::state("signal's data", payload, db.data_bytes())?;
    }
    let mut ledger = crate::client::ledger(db, settings);
    ledger.open([flow]);
    ledger.command(id, command)?;
    let mut records = SqlRecords::new(db, cleanup_worker);
    crate::client::follow_up::settle(&mut ledger, &mut records)?;
    records.claimed_jobs()
}

//! Managing jobs by hand: retrying, burying, deleting and purging them.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use crate::client::console::ProgressLog;
use crate::client::follow_up;
use crate::engine::Command;
use crate::engine::jobs::{batch, retry};
use crate::model::{Error, Failure, JobId, JobStatus, Outcome, Report, Result, Settings, Status, Time, Workflow};
use crate::refuse;
use crate::store::overview::paging;
use crate::store::tables::jobs::{self, Record};
use crate::store::tables::{batches, followers, keys, workflows};
use crate::store::{Key, Lock, SqlRecords, Store};

/// Locks a job's workflow and then the job, which is the lock order everywhere.
fn lock(store: &mut Store, id: JobId) -> Result<(Record, Option<Workflow>)> {
    let workflow = jobs::records(store, &[id])?.pop().and_then(|record| record.job.workflow());
    let flow = workflows::load(store, workflow.as_slice(), Lock::Update)?.pop();
    Ok((jobs::lock(store, &[id])?.pop().ok_or_else(|| Error::unknown_job(id))?, flow))
}

/// Retries a job. A pending one is made due. One that has ended has its attempts reset, or its workflow is retried.
pub fn retry(store: &mut Store, settings: &Settings, id: JobId) -> Result<()> {
    store.transact(|store| {
        let (record, flow) = lock(store, id)?;
        match (record.status, flow) {
            (JobStatus::Processing, _) => {
                refuse!("Job {id} can't be retried while a worker runs it. Wait for this attempt to end.")
            }
            (JobStatus::Pending, _) => jobs::make_due(store, id),
            _ if retry::can_run_again(&record.job, record.status) && revive(store, &[record])? == 1 => Ok(()),
            (JobStatus::Buried, Some(flow)) if flow.at.status == Status::Failed => {
                let (workflow, mut ledger) = (flow.id, crate::client::ledger(store, settings));
                ledger.open([flow]);
                ledger.command(workflow, Command::Retry)?;
                // A new job takes its place.
                jobs::delete(store, &[id])?;
                follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None)).map(drop)
            }
            _ => refuse!("Job {id} can't be retried: what it belonged to has been cancelled or has moved on."),
        }
    })
}

/// Requeues jobs that have ended, and returns how many. Those of a cancelled batch are skipped.
fn revive(store: &mut Store, records: &[Record]) -> Result<usize> {
    let mut ids = Vec::new();
    for (batch, records) in records.iter().into_group_map_by(|record| record.job.batch) {
        if let Some(mut batch) = batch.map(|id| batches::lock(store, id)).transpose()?.flatten() {
            if batch.cancelled_at.is_some() {
                continue;
            }
            records.iter().for_each(|record| batch::uncount(&mut batch, record.status == JobStatus::Buried));
            batches::update(store, &batch)?;
        }
        for job in records.iter().map(|record| &record.job) {
            // A unique job takes its key back, unless a duplicate holds it now.
            if let Some(key) = job.extras().unique.clone().map(Key)
                && keys::lock(store, &key)?.is_none()
            {
                keys::give(store, &key, job.id)?;
            }
            ids.push(job.id);
        }
    }
    jobs::revive(store, &ids).map(|()| ids.len())
}

/// Retries the buried jobs, and returns how many.
/// A step is retried only if its own failure is what failed its workflow.
pub fn retry_buried(store: &mut Store, settings: &Settings) -> Result<usize> {
    let (mut retried, mut progress) = (0, ProgressLog::default());
    for part in store
        .retry_idempotent(|store| paging::newest_jobs(store, None, Some(JobStatus::Buried), u64::MAX))?
        .chunks(1000)
    {
        let (revived, steps) = store.transact(|store| {
            let buried = jobs::lock(store, part)?.into_iter().filter(|record| record.status == JobStatus::Buried);
            let (lone, steps): (Vec<_>, Vec<_>) =
                buried.partition(|record| retry::can_run_again(&record.job, record.status));
            let owners = steps.iter().filter_map(|record| record.job.workflow()).collect_vec();
            let flows = workflows::statuses(store, &owners, false)?;
            let guilty = |record: &&Record| {
                let flow = record.job.workflow().and_then(|id| flows.get(&id));
                flow.is_some_and(|flow| retry::failed_its_workflow(&record.job, record.error.as_deref(), flow))
            };
            Ok((revive(store, &lone)?, steps.iter().filter(guilty).map(|record| record.job.id).collect_vec()))
        })?;
        retried += revived;
        progress.tell(format_args!("{retried} jobs retried so far."));
        for id in steps {
            match retry(store, settings, id) {
                Err(Error::Refused(_)) => {}
                outcome => retried += outcome.map(|()| 1)?,
            }
            progress.tell(format_args!("{retried} jobs retried so far."));
        }
    }
    Ok(retried)
}

/// Buries a job. Its batch counts it as failed, and its workflow fails. If it is running, its result is refused.
pub fn bury(store: &mut Store, settings: &Settings, id: JobId, reason: &str) -> Result<()> {
    store.transact(|store| match stop(store, settings, id, Some(reason))? {
        JobStatus::Pending | JobStatus::Processing => Ok(()),
        status => refuse!("Job {id} is {status}, and only one that is pending or processing can be buried."),
    })
}

/// Deletes a job. Jobs that wait for it could never run, so they are buried.
pub fn delete(store: &mut Store, settings: &Settings, id: JobId) -> Result<()> {
    store.transact(|store| {
        if stop(store, settings, id, None)? != JobStatus::Completed {
            let waiting = followers::ask(store, &[id])?.read(store, |_| true)?;
            for &follower in &waiting {
                stop(store, settings, follower, Some(&format!("Job {id}, which it waited for, was deleted.")))?;
            }
            // Unblock them, so that a retry can run them.
            jobs::unblock(store, &waiting)?;
        }
        jobs::delete(store, &[id])
    })
}

/// Buries a job unless it has ended, and returns the status it had. A job that is to be deleted has no reason.
fn stop(store: &mut Store, settings: &Settings, id: JobId, reason: Option<&str>) -> Result<JobStatus> {
    let (Record { mut job, status, .. }, flow) = lock(store, id)?;
    if matches!(status, JobStatus::Pending | JobStatus::Processing) {
        // Its handler has not failed, so no failure hook is called.
        job.extras.iter_mut().for_each(|extras| Arc::make_mut(extras).callbacks.clear());
        let mut ledger = crate::client::ledger(store, settings);
        ledger.open(flow);
        let was_running = status == JobStatus::Processing;
        let outcome =
            reason.map_or(Outcome::Deleted, |reason| Outcome::Stopped { reason: Failure::new(reason), was_running });
        ledger.report(&Report { holds: true, ..Report::new(job, outcome) });
        follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None))?;
    }
    Ok(status)
}

/// Deletes completed jobs, and returns how many.
pub fn purge(store: &mut Store, older_than: Duration) -> Result<u64> {
    let cutoff = store.retry_idempotent(|store| Ok(store.now() - older_than))?;
    let (mut after, mut total, mut progress) = (Some(0), 0, ProgressLog::default());
    while let Some(id) = after {
        let range = store.retry_idempotent(|store| purge_next(store, id, cutoff))?;
        (after, total) = (range.last, total + range.old.len() as u64);
        progress.tell(format_args!("{total} jobs purged so far."));
    }
    Ok(total)
}

pub fn purge_next(store: &mut Store, after: JobId, cutoff: Time) -> Result<jobs::PurgeRange> {
    let range = jobs::purge_range(store, after, cutoff, crate::client::CHUNK)?;
    jobs::delete_completed(store, &range.old).map(|()| range)
}

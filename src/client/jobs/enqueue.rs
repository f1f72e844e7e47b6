//! Dispatching jobs that belong to no workflow.

use crate::model::{Error, Job, JobId, JobStatus, Kind, Result, limits};
use crate::refuse;
use crate::store::tables::{followers, jobs, keys};
use crate::store::{Key, NewId, Store};

/// A job as its caller describes it.
#[derive(Clone, Debug, Default)]
pub struct JobRequest {
    pub job: Job,
    pub delay: u64,
    pub after: Option<JobId>,
}

impl JobRequest {
    fn checked(&self, store: &Store, now: crate::model::Time) -> Result<Job> {
        limits::data("payload", self.job.payload.as_deref().unwrap_or_default(), store.data_bytes())?;
        Ok(Job { available_at: now.plus_seconds(self.delay), ..self.job.clone() })
    }
}

pub fn checked(store: &Store, requests: &[JobRequest]) -> Result<Vec<Job>> {
    let now = store.now();
    requests.iter().map(|request| request.checked(store, now)).collect()
}

/// Dispatches one job, in one round trip unless it is unique or waits for another job.
/// For a unique job, returns the id of a queued or running duplicate if there is one.
pub fn one(store: &mut Store, request: &JobRequest) -> Result<JobId> {
    let key = request.job.extras().unique.clone().map(Key);
    if key.is_none() && request.after.is_none() {
        return store
            .transact_insert(NewId::LastInsert, |store| jobs::add(store, &[request.checked(store, store.now())?]))
            .map(|((), id)| id);
    }
    store.transact(|store| {
        if let Some(twin) = key.as_ref().map(|key| keys::lock(store, key)).transpose()?.flatten() {
            return Ok(twin);
        }
        let as_written =
            Key::unique_job_in_format_1(&request.job.handler, request.job.payload.as_deref().unwrap_or_default());
        if let Some(key) = key.as_ref().filter(|key| key.0 != as_written.0)
            && let Some(twin) = keys::owner(store, &as_written)?
        {
            return keys::free(store, key, 0).map(|()| twin);
        }
        let blocked = request.after.map(|id| is_unfinished(store, id)).transpose()?.unwrap_or(false);
        let id = jobs::add_for_ids(store, &[Job { blocked, ..request.checked(store, store.now())? }])?[0];
        followers::add(store, request.after.map(|after| (after, id)))?;
        key.as_ref().map(|key| keys::give(store, key, id)).transpose()?;
        Ok(id)
    })
}

/// Whether a job has yet to complete. It locks the job, so that the job can't complete before its follower is stored.
fn is_unfinished(store: &mut Store, id: JobId) -> Result<bool> {
    let record = jobs::lock(store, &[id])?.pop().ok_or_else(|| Error::unknown_job(id))?;
    if record.job.kind != Kind::Job {
        refuse!("Job {id} is not one that was dispatched by itself, so no job can wait for it.");
    }
    Ok(record.status != JobStatus::Completed)
}

/// Dispatches several jobs in one transaction.
pub fn many(store: &mut Store, requests: &[JobRequest]) -> Result<Vec<JobId>> {
    store.transact(|store| jobs::add_for_ids(store, &checked(store, requests)?))
}

/// Dispatches jobs so that each waits for the one before it.
pub fn chain(store: &mut Store, requests: &[JobRequest]) -> Result<Vec<JobId>> {
    store.transact(|store| {
        let mut links = checked(store, requests)?;
        links.iter_mut().skip(1).for_each(|job| job.blocked = true);
        let ids = jobs::add_for_ids(store, &links)?;
        followers::add(store, ids.array_windows().map(|&[job, follower]| (job, follower)))?;
        Ok(ids)
    })
}

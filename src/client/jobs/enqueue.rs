//! Dispatching jobs that belong to no workflow.

use crate::model::{Error, Job, JobId, JobStatus, Kind, Result, limits};
use crate::refuse;
use crate::store::Db;
use crate::store::tables::keys::{self, Key};
use crate::store::tables::{followers, jobs};

/// A job as its caller describes it.
#[derive(Clone, Debug, Default)]
pub struct JobRequest {
    pub job: Job,
    pub delay: u64,
    pub after: Option<JobId>,
}

impl JobRequest {
    fn checked(&self, db: &Db, now: crate::model::Time) -> Result<Job> {
        limits::data("payload", self.job.payload.as_deref().unwrap_or_default(), db.data_bytes())?;
        Ok(Job { available_at: now.plus_seconds(self.delay), ..self.job.clone() })
    }
}

pub fn checked(db: &Db, requests: &[JobRequest]) -> Result<Vec<Job>> {
    let now = db.now();
    requests.iter().map(|request| request.checked(db, now)).collect()
}

/// A plain one takes one round trip. For a unique one, returns its twin's id if that is queued or running.
pub fn one(db: &mut Db, request: &JobRequest) -> Result<JobId> {
    let key = request.job.extras().unique.clone().map(Key);
    if key.is_none() && request.after.is_none() {
        return db.transact_insert(|db| jobs::add(db, &[request.checked(db, db.now())?])).map(|((), id)| id);
    }
    db.transact(|db| {
        if let Some(twin) = key.as_ref().map(|key| keys::lock(db, key)).transpose()?.flatten() {
            return Ok(twin);
        }
        let blocked = request.after.map(|id| is_unfinished(db, id)).transpose()?.unwrap_or(false);
        let id = jobs::add_for_ids(db, &[Job { blocked, ..request.checked(db, db.now())? }])?[0];
        followers::add(db, request.after.map(|after| (after, id)))?;
        key.as_ref().map(|key| keys::give(db, key, id)).transpose()?;
        Ok(id)
    })
}

/// Locks the job, so that it can't complete before its follower is stored.
fn is_unfinished(db: &mut Db, id: JobId) -> Result<bool> {
    let record = jobs::lock(db, &[id])?.pop().ok_or_else(|| Error::unknown_job(id))?;
    if record.job.kind != Kind::Job {
        refuse!("Job {id} is not one that was dispatched by itself, so no job can wait for it.");
    }
    Ok(record.status != JobStatus::Completed)
}

/// All of them or none.
pub fn many(db: &mut Db, requests: &[JobRequest]) -> Result<Vec<JobId>> {
    db.transact(|db| jobs::add_for_ids(db, &checked(db, requests)?))
}

/// Each waits for the one before it.
pub fn chain(db: &mut Db, requests: &[JobRequest]) -> Result<Vec<JobId>> {
    db.transact(|db| {
        let mut links = checked(db, requests)?;
        links.iter_mut().skip(1).for_each(|job| job.blocked = true);
        let ids = jobs::add_for_ids(db, &links)?;
        followers::add(db, ids.array_windows().map(|&[job, follower]| (job, follower)))?;
        Ok(ids)
    })
}

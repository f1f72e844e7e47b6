//! Dispatching jobs that belong to no workflow.

use crate::model::{Error, Job, JobId, JobStatus, Kind, Result, limits};
use crate::refuse;
use crate::store::Db;
use crate::store::tables::keys::{self, Key};
use crate::store::tables::{followers, jobs};

/// A job as its caller describes it.
#[derive(Clone, Debug, Default)]
pub struct Order {
    pub job: Job,
    pub delay: u64,
    pub after: Option<JobId>,
}

impl Order {
    fn checked(&self, db: &Db, now: crate::model::Time) -> Result<Job> {
        limits::data("payload", self.job.payload.as_deref().unwrap_or_default(), db.data_bytes())?;
        Ok(Job { available_at: now.plus_seconds(self.delay), ..self.job.clone() })
    }
}

pub fn checked(db: &Db, orders: &[Order]) -> Result<Vec<Job>> {
    let now = db.now();
    orders.iter().map(|order| order.checked(db, now)).collect()
}

/// A plain one takes one round trip. For a unique one, returns its twin's id if that is queued or running.
pub fn one(db: &mut Db, order: &Order) -> Result<JobId> {
    let key = order.job.extras().unique.clone().map(Key);
    if key.is_none() && order.after.is_none() {
        return db.transact_insert(|db| jobs::add(db, &[order.checked(db, db.now())?])).map(|((), id)| id);
    }
    db.transact(|db| {
        if let Some(twin) = key.as_ref().map(|key| keys::lock(db, key)).transpose()?.flatten() {
            return Ok(twin);
        }
        let blocked = order.after.map(|id| is_unfinished(db, id)).transpose()?.unwrap_or(false);
        let id = jobs::add_for_ids(db, &[Job { blocked, ..order.checked(db, db.now())? }])?[0];
        followers::add(db, order.after.map(|after| (after, id)))?;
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
pub fn many(db: &mut Db, orders: &[Order]) -> Result<Vec<JobId>> {
    db.transact(|db| jobs::add_for_ids(db, &checked(db, orders)?))
}

/// Each waits for the one before it.
pub fn chain(db: &mut Db, orders: &[Order]) -> Result<Vec<JobId>> {
    db.transact(|db| {
        let mut links = checked(db, orders)?;
        links.iter_mut().skip(1).for_each(|job| job.blocked = true);
        let ids = jobs::add_for_ids(db, &links)?;
        followers::add(db, ids.array_windows().map(|&[job, follower]| (job, follower)))?;
        Ok(ids)
    })
}

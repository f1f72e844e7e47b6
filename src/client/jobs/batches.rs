use std::time::Duration;

use super::enqueue::{self, JobRequest};
use crate::client::workflows::control::{self, ClaimedCleanup};
use crate::engine::jobs::batch;
use crate::model::{Batch, BatchId, Error, Result};
use crate::store::tables::workers::Identity;
use crate::store::tables::{batches, jobs};
use crate::store::{Db, SqlRecords};

pub fn create(db: &mut Db, draft: &Batch, requests: &[JobRequest]) -> Result<Batch> {
    db.transact(|db| {
        let (mut members, total) = (enqueue::checked(db, requests)?, requests.len() as u64);
        let mut batch =
            Batch { total_jobs: total, pending_jobs: total, created_at: db.now().whole_second(), ..draft.clone() };
        batch.id = batches::create(db, &batch)?;
        members.iter_mut().for_each(|job| job.batch = Some(batch.id));
        if members.is_empty() {
            members.extend(batch::count(&mut batch, 0, 0, db.now()));
            batches::update(db, &batch)?;
        }
        jobs::add(db, &members).map(|()| batch)
    })
}

pub fn find(db: &mut Db, id: BatchId) -> Result<Option<Batch>> {
    db.read(|db| {
        let Some(mut batch) = batches::find(db, id)? else { return Ok(None) };
        if batch.failed_jobs > 0 {
            batch.failed_job_ids = jobs::failed_in(db, id)?;
        }
        Ok(Some(batch))
    })
}

/// Its `finally` is the caller's to run.
pub fn cancel(db: &mut Db, id: BatchId, caller: &Identity) -> Result<Option<ClaimedCleanup>> {
    control::with_claimed_cleanup(db, caller, |db, worker| {
        let mut batch = batches::lock(db, id)?
            .ok_or_else(|| Error::Refused(format!("No batch has the id {id}. Check the id, and the site.")))?;
        let callback = batch::cancel(&mut batch, db.now());
        if batch.cancelled_at.is_some() {
            jobs::drop_batch(db, id)?;
        }
        batches::update(db, &batch)?;
        let mut records = SqlRecords::new(db, Some(worker));
        records.insert_jobs(callback.into_iter().collect())?;
        records.claimed_jobs()
    })
}

/// Returns how many went.
pub fn prune(db: &mut Db, older_than: Duration) -> Result<u64> {
    crate::client::delete_in_chunks(db, older_than, batches::delete_finished)
}

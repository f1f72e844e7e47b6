//! Creating, finding, cancelling and pruning batches.

use std::time::Duration;

use super::enqueue::{self, JobRequest};
use crate::client::workflows::control::{self, ClaimedCleanup};
use crate::engine::jobs::batch;
use crate::model::{Batch, BatchId, Error, Result};
use crate::store::tables::workers::Identity;
use crate::store::tables::{batches, jobs};
use crate::store::{SqlRecords, Store};

pub fn create(store: &mut Store, draft: &Batch, requests: &[JobRequest]) -> Result<Batch> {
    store.transact(|store| {
        let (mut members, total) = (enqueue::checked(store, requests)?, requests.len() as u64);
        let mut batch =
            Batch { total_jobs: total, pending_jobs: total, created_at: store.now().whole_second(), ..draft.clone() };
        batch.id = batches::create(store, &batch)?;
        members.iter_mut().for_each(|job| job.batch = Some(batch.id));
        if members.is_empty() {
            members.extend(batch::count(&mut batch, 0, 0, store.now()));
            batches::update(store, &batch)?;
        }
        jobs::add(store, &members).map(|()| batch)
    })
}

pub fn find(store: &mut Store, id: BatchId) -> Result<Option<Batch>> {
    store.retry_idempotent(|store| {
        let Some(mut batch) = batches::find(store, id)? else { return Ok(None) };
        if let Some(damage) = batch.damage {
            return Err(Error::Refused(damage));
        }
        if batch.failed_jobs > 0 {
            batch.failed_job_ids = jobs::failed_in(store, id)?;
        }
        Ok(Some(batch))
    })
}

/// Cancels a batch. Its `finally` callback is returned already claimed, for the caller to run.
pub fn cancel(store: &mut Store, id: BatchId, caller: &Identity) -> Result<Option<ClaimedCleanup>> {
    control::with_claimed_cleanup(store, caller, |store, worker| {
        let mut batch = batches::lock(store, id)?
            .ok_or_else(|| Error::Refused(format!("No batch has the id {id}. Check the id, and the site.")))?;
        let callback = batch::cancel(&mut batch, store.now());
        if batch.cancelled_at.is_some() {
            jobs::drop_batch(store, id)?;
        }
        batches::update(store, &batch)?;
        let mut records = SqlRecords::new(store, worker);
        records.insert_jobs(callback.into_iter().collect())?;
        records.claimed_jobs()
    })
}

/// Deletes old finished batches, and returns how many.
pub fn prune(store: &mut Store, older_than: Duration) -> Result<u64> {
    crate::client::delete_in_chunks(store, older_than, batches::delete_finished)
}

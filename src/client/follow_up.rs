//! The follow-up to outcomes, in their transaction:
//! moving machines, queuing notifications, freeing unique keys and counting batches.

use itertools::Itertools;

use crate::engine::Ledger;
use crate::engine::jobs::batch;
use crate::model::{BatchId, Entry, Job, JobStatus, Result};
use crate::store::tables::{batches, jobs, keys};
use crate::store::{Key, SqlRecords};

/// Writes the ledger's decisions, and all that follows from them. Returns the log entries of the failures
/// among them, for a worker to report once they are committed.
pub fn settle(ledger: &mut Ledger, records: &mut SqlRecords) -> Result<Vec<Entry>> {
    ledger.settle(records)?;
    super::machines::follow_actions(records.store, &std::mem::take(&mut records.acted))?;
    let logged = std::mem::take(&mut records.logged);
    super::notify::enqueue(records, &logged, ledger.rules, ledger.now)?;

    let settled = std::mem::take(&mut records.settled);
    for (job, _) in settled.iter().filter(|(_, status)| *status != JobStatus::Pending) {
        job.extras().unique.clone().map(|key| keys::free(records.store, &Key(key), job.id)).transpose()?;
    }

    // Batches come last, since every worker that runs a batch's jobs needs the lock on its row.
    let by_batch = settled.iter().filter_map(|settled| Some((settled.0.batch?, settled))).into_group_map();
    by_batch
        .into_iter()
        .sorted_by_key(|(id, _)| *id)
        .try_for_each(|(id, settled)| count_in_batch(records, id, &settled))?;
    Ok(logged.into_iter().flatten().filter(|entry| entry.failure.is_some()).collect())
}

fn count_in_batch(records: &mut SqlRecords, id: BatchId, settled: &[&(Job, JobStatus)]) -> Result<()> {
    let Some(mut batch) = batches::lock(records.store, id)? else { return Ok(()) };
    let those = |wanted: JobStatus| settled.iter().filter(move |(_, status)| *status == wanted).map(|(job, _)| job.id);
    if batch.cancelled_at.is_some() {
        jobs::drop_from_batch(records.store, &those(JobStatus::Pending).collect_vec())?;
    }
    let (succeeded, failed) = (those(JobStatus::Completed).count() as u64, those(JobStatus::Buried).count() as u64);
    let callback = batch::count(&mut batch, succeeded, failed, records.store.now());
    batches::update(records.store, &batch)?;
    records.insert_jobs(callback.into_iter().collect())
}

//! The batches table.

use crate::model::{Batch, BatchId, Result, Time, json};
use crate::store::connection::sql::{Opt, Text, second, text_or_null};
use crate::store::{Lock, Row, Store};

const FIELDS: &str =
    "id, name, total_jobs, pending_jobs, failed_jobs, options, cancelled_at, created_at, finished_at, caught";

fn read(mut row: Row) -> Batch {
    let (id, name, total_jobs) = (row.get(), row.string().map(Into::into), row.get());
    let (pending_jobs, failed_jobs, options) = (row.get(), row.get(), row.try_json());
    Batch {
        id,
        name,
        total_jobs,
        pending_jobs,
        failed_jobs,
        damage: options.as_ref().err().map(|error| format!("The stored options of batch {id} are damaged: {error}.")),
        options: options.ok().flatten().unwrap_or_default(),
        cancelled_at: row.time(),
        created_at: row.time().unwrap_or_default(),
        finished_at: row.time(),
        caught: row.flag(),
        failed_job_ids: Vec::new(),
    }
}

pub fn create(store: &mut Store, batch: &Batch) -> Result<BatchId> {
    let (name, total, options) = (text_or_null(batch.name.as_ref()), batch.total_jobs, json(&batch.options));
    let statement = format!(
        "INSERT INTO {} ({FIELDS}) VALUES (NULL, {name}, {total}, {total}, 0, {}, NULL, {}, NULL, 0)",
        store.tables.batches,
        Text(options.get()),
        second(batch.created_at)
    );
    Ok(store.db.execute(statement)?.insert_id)
}

pub fn find(store: &mut Store, id: BatchId) -> Result<Option<Batch>> {
    Ok(store.db.row(format!("SELECT {FIELDS} FROM {} WHERE id = {id}", store.tables.batches))?.map(read))
}

pub fn lock(store: &mut Store, id: BatchId) -> Result<Option<Batch>> {
    Ok(store
        .db
        .row(Lock::Update.on(format!("SELECT {FIELDS} FROM {} WHERE id = {id}", store.tables.batches)))?
        .map(read))
}

pub fn update(store: &mut Store, batch: &Batch) -> Result<()> {
    store.db.send(format!(
        "UPDATE {} SET pending_jobs = {}, failed_jobs = {}, cancelled_at = {}, finished_at = {}, caught = {} WHERE id = {}",
        store.tables.batches,
        batch.pending_jobs,
        batch.failed_jobs,
        Opt(batch.cancelled_at.map(second)),
        Opt(batch.finished_at.map(second)),
        u8::from(batch.caught),
        batch.id
    ))
}

/// Deletes up to `most` batches that finished by `before`, except those with a job that is being retried.
pub fn delete_finished(store: &mut Store, before: Time, most: usize) -> Result<u64> {
    let statement = format!(
        "DELETE FROM {} WHERE finished_at <= {} AND (pending_jobs = 0 OR cancelled_at IS NOT NULL) ORDER BY finished_at LIMIT {most}",
        store.tables.batches,
        second(before)
    );
    Ok(store.db.execute(statement)?.changed)
}

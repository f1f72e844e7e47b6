//! The tables whose rows mean here what they meant in 0.22, so that the server can copy them.

use std::fmt::Write;
use std::sync::Arc;

use super::slice::utc;
use super::{Found, Slice};
use crate::model::Result;
use crate::store::{Key, Keyed, Store};

/// Copies the slice's rows into `columns` of `target`. `values` are expressions on the old table's columns.
fn copy(store: &mut Store, slice: &Slice, target: &str, columns: &str, values: &str) -> Result<()> {
    store.db.send(format!("INSERT INTO {target} ({columns}) SELECT {values} FROM {}", slice.rows()))
}

pub fn batches(store: &mut Store, slice: &Slice) -> Result<()> {
    let same = "id, name, total_jobs, pending_jobs, failed_jobs";
    let times = ["cancelled_at", "created_at", "finished_at"].map(utc).join(", ");
    copy(
        store,
        slice,
        &store.tables.batches.clone(),
        &format!("{same}, options, caught, cancelled_at, created_at, finished_at"),
        &format!("{same}, IF(options = '[]', '{{}}', options), failed_jobs > 0, {times}"),
    )
}

pub fn signals(store: &mut Store, slice: &Slice) -> Result<()> {
    let (same, target) = ("id, workflow_id, signal_name, payload", store.tables.signals.clone());
    copy(store, slice, &target, &format!("{same}, received_at"), &format!("{same}, {}", utc("received_at")))
}

pub fn webhooks(store: &mut Store, slice: &Slice) -> Result<()> {
    let target = store.tables.webhooks.clone();
    copy(store, slice, &target, "id, event, url, created_at", &format!("id, event, url, {}", utc("created_at")))
}

pub fn artifacts(store: &mut Store, slice: &Slice) -> Result<()> {
    let same = "id, workflow_id, artifact_key, kind, content, step_index";
    copy(
        store,
        slice,
        &store.tables.artifacts.clone(),
        &format!("{same}, metadata, created_at, updated_at"),
        &format!("{same}, COALESCE(CONCAT(metadata), '[]'), {}, {}", utc("created_at"), utc("updated_at")),
    )
}

pub fn chunks(store: &mut Store, slice: &Slice) -> Result<()> {
    let same = "job_id, chunk_index, workflow_id, content";
    copy(store, slice, &store.tables.chunks.clone(), same, same)
}

/// Copies log rows. They get no `kind`, so each reads back as one entry, as in 0.22, and implies no others.
pub fn logs(store: &mut Store, slice: &Slice) -> Result<()> {
    let same = "id, workflow_id, step_index, job_id, handler, queue, attempt, duration_ms, memory_peak_kb, \
        error_message, error_class, error_trace, context";
    copy(
        store,
        slice,
        &store.tables.logs.clone(),
        &format!("{same}, event, merged, shown, effect, created_at"),
        &format!("{same}, CONCAT(event), 0, 0, 0, {}", utc("created_at")),
    )
}

pub fn workflow_keys(store: &mut Store, slice: &Slice) -> Result<()> {
    let query = format!("SELECT dispatch_key, workflow_id FROM {}", slice.rows());
    let owners = store.db.rows(query, |mut row| (row.name(), row.get()))?;
    let hashed =
        owners.into_iter().map(|(key, owner): (Arc<str>, u64)| (Key::idempotent(Keyed::Workflow, &key), owner));
    give_keys(store, hashed)
}

/// Stores idempotency and uniqueness keys with their owners. If two owners have the same key, the first keeps it.
pub fn give_keys(store: &mut Store, owners: impl IntoIterator<Item = (Key, u64)>) -> Result<()> {
    let head = format!("INSERT INTO {}", store.tables.workflow_dispatch_keys);
    store.db.insert(&head, "ON DUPLICATE KEY UPDATE owner_id = owner_id", owners, |out, (key, owner)| {
        write!(out, "{},{owner}", key.literal())
    })
}

/// Copies the paused queues.
/// Their old table is the only one without ids, and has a row for each queue that was ever paused.
pub fn paused_queues(store: &mut Store, old: &Found) -> Result<()> {
    let Some(states) = old.get("queue_states") else { return Ok(()) };
    store.db.send(format!(
        "INSERT IGNORE INTO {} (queue, paused_at) SELECT queue, COALESCE({}, UTC_TIMESTAMP()) FROM {states} WHERE paused",
        store.tables.queue_states,
        utc("paused_at")
    ))
}
